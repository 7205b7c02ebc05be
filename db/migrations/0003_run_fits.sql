ALTER TABLE "tribunal"."runs" ADD COLUMN "fit" integer;--> statement-breakpoint
ALTER TABLE "tribunal"."runs" ADD COLUMN "fit_requests" integer DEFAULT 0 NOT NULL;--> statement-breakpoint
ALTER TABLE "tribunal"."runs" ADD CONSTRAINT "runs_fit_aggregators_id_fk" FOREIGN KEY ("fit") REFERENCES "tribunal"."aggregators"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
-- A run's own fit was made on it alone, for its target, and on all its rows, where `train` may have taken only some.
-- Its reports showed a fit to its latest returns, so it is also to be fitted again, which mostly finds the same one.
UPDATE "tribunal"."runs" run SET "fit_requests" = 1, "fit" = (
  SELECT fit.id FROM "tribunal"."aggregators" fit
  WHERE fit.runs = ARRAY[run.name] AND fit.target = run.target
  ORDER BY (SELECT count(*) FROM "tribunal"."predictions" WHERE aggregator = fit.id) DESC, fit.id DESC LIMIT 1)
WHERE run.kind <> 'live';
