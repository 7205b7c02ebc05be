# Example alert rules for Prometheus, over the /metrics of `tribunal serve`. Name this file in `rule_files`.
groups:
  - name: tribunal
    rules:
      - alert: TribunalUnreachable
        expr: absent(tribunal_queues_up)
        for: 5m
        annotations:
          summary: No figures come from Tribunal, so none of the other alerts can fire.

      # A weekend with a holiday has four days between two nightly rounds.
      - alert: TribunalNoGoodNight
        expr: time() - tribunal_last_good_round_timestamp_seconds{kind="nightly"} > 100 * 3600
        annotations:
          summary: No nightly round has left a whole signal for four days.

      # The hours are UTC's, and fall after the default 03:30 in New York all year. It also fires after a holiday.
      - alert: TribunalLastNightFailed
        expr: >
          time() - tribunal_last_good_round_timestamp_seconds{kind="nightly"} > 24 * 3600
          and on () (day_of_week() >= 2 and hour() >= 10)
        annotations:
          summary: Last night's round has left no whole signal; see `tribunal status`.

      # Keep this well above --poll.
      - alert: TribunalFeedUnread
        expr: tribunal_feed_age_seconds > 300
        for: 1m
        annotations:
          summary: EDGAR's latest filings have not been read for five minutes; see `tribunal status`.

      # Weekdays, from 14:00 to 21:00 UTC. It also fires on a federal holiday.
      - alert: TribunalFeedFrozen
        expr: >
          tribunal_feed_newest_filing_age_seconds > 2 * 3600
          and on () (day_of_week() >= 1 and day_of_week() <= 5 and hour() >= 14 and hour() < 21)
        for: 5m
        annotations:
          summary: EDGAR answers, and has listed nothing new for two hours.

      - alert: TribunalWorkHeldUp
        expr: tribunal_holdup == 1
        for: 5m
        annotations:
          summary: "Work waits on {{ $labels.cause }}"
