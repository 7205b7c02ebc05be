CREATE SCHEMA "tribunal";
--> statement-breakpoint
CREATE TABLE "tribunal"."deliveries" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "tribunal"."deliveries_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"round" integer NOT NULL,
	"body" text NOT NULL,
	"state" text DEFAULT 'pending' NOT NULL,
	"tries" integer DEFAULT 0 NOT NULL,
	"error" text,
	"created_at" timestamp with time zone NOT NULL,
	"not_before" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tribunal"."rounds" (
	"id" integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "tribunal"."rounds_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 2147483647 START WITH 1 CACHE 1),
	"name" text NOT NULL,
	"kind" text NOT NULL,
	"due_at" timestamp with time zone NOT NULL,
	"started_at" timestamp with time zone NOT NULL,
	"since" date,
	"through" date,
	"feed" text NOT NULL,
	"feed_cause" text,
	"notices" text[] DEFAULT '{}' NOT NULL,
	"tries" integer NOT NULL,
	"signal" text,
	"signal_cause" text,
	"signalled" text[] DEFAULT '{}' NOT NULL,
	"written" boolean DEFAULT false NOT NULL,
	"look_at" timestamp with time zone,
	CONSTRAINT "rounds_name_unique" UNIQUE("name")
);
--> statement-breakpoint
CREATE TABLE "tribunal"."watched_files" (
	"path" text PRIMARY KEY NOT NULL,
	"stamp" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tribunal"."gates" (
	"name" text PRIMARY KEY NOT NULL,
	"next_turn" timestamp with time zone DEFAULT now() NOT NULL,
	"paused_until" timestamp with time zone DEFAULT now() NOT NULL,
	"cause" text
);
--> statement-breakpoint
CREATE TABLE "tribunal"."tasks" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "tribunal"."tasks_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"run" integer,
	"subject" bigint NOT NULL,
	"stage" text NOT NULL,
	"spec" text NOT NULL,
	"setup" text NOT NULL,
	"queue" text NOT NULL,
	"cohort" text,
	"urgent" boolean DEFAULT false NOT NULL,
	"state" text DEFAULT 'ready' NOT NULL,
	"tries" integer DEFAULT 0 NOT NULL,
	"not_before" timestamp with time zone DEFAULT now() NOT NULL,
	"claimed_by" uuid,
	"error" text,
	CONSTRAINT "tasks_once" UNIQUE NULLS NOT DISTINCT("subject","spec","stage","run")
);
--> statement-breakpoint
CREATE TABLE "tribunal"."workers" (
	"id" uuid NOT NULL,
	"queue" text NOT NULL,
	"stage" text NOT NULL,
	"host" text NOT NULL,
	"resident" boolean NOT NULL,
	"offer" jsonb,
	"outage" text,
	"rate" double precision NOT NULL,
	"alive_until" timestamp with time zone NOT NULL,
	CONSTRAINT "workers_queue_id_pk" PRIMARY KEY("queue","id")
);
--> statement-breakpoint
CREATE TABLE "tribunal"."aggregators" (
	"id" integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "tribunal"."aggregators_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 2147483647 START WITH 1 CACHE 1),
	"key" text NOT NULL,
	"runs" text[] NOT NULL,
	"setup" text NOT NULL,
	"target" text NOT NULL,
	"model" jsonb NOT NULL,
	"record" jsonb NOT NULL,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "aggregators_key_unique" UNIQUE("key")
);
--> statement-breakpoint
CREATE TABLE "tribunal"."disclosures" (
	"id" bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "tribunal"."disclosures_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"key" text NOT NULL,
	"accession" text,
	"cik" bigint,
	"released_at" timestamp with time zone NOT NULL,
	"form" text,
	"items" text[] NOT NULL,
	"format" text NOT NULL,
	"source" text NOT NULL,
	CONSTRAINT "disclosures_key_unique" UNIQUE("key")
);
--> statement-breakpoint
CREATE TABLE "tribunal"."downloads" (
	"accession" text PRIMARY KEY NOT NULL,
	"disclosure" bigint NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tribunal"."finberts" (
	"hash" text PRIMARY KEY NOT NULL,
	"spec" jsonb NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tribunal"."members" (
	"run" integer NOT NULL,
	"position" integer NOT NULL,
	"origin" text NOT NULL,
	"public_id" text,
	"disclosure" bigint,
	"excluded_reason" text,
	"listed_cik" bigint,
	"ticker" text,
	"ticker_source" text,
	"ticker_then" text,
	"provider_ticker" text,
	"permno" bigint,
	"released_at" timestamp with time zone,
	"flags" text[] DEFAULT '{}' NOT NULL,
	"own_return" jsonb,
	"outcomes" jsonb,
	"benchmark" text,
	CONSTRAINT "members_run_position_pk" PRIMARY KEY("run","position")
);
--> statement-breakpoint
CREATE TABLE "tribunal"."promotions" (
	"id" integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "tribunal"."promotions_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 2147483647 START WITH 1 CACHE 1),
	"aggregator" integer NOT NULL,
	"promoted_at" timestamp with time zone DEFAULT now() NOT NULL,
	"withdrawn_at" timestamp with time zone
);
--> statement-breakpoint
CREATE TABLE "tribunal"."runs" (
	"id" integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "tribunal"."runs_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 2147483647 START WITH 1 CACHE 1),
	"name" text NOT NULL,
	"kind" text NOT NULL,
	"key" text NOT NULL,
	"request" text,
	"setup" text NOT NULL,
	"finbert" text,
	"why_no_finbert" text,
	"target" text NOT NULL,
	"rationales" boolean DEFAULT true NOT NULL,
	"aggregator" integer,
	"pricing" jsonb,
	"filing_rules" text,
	"analysis" text,
	"state" text DEFAULT 'active' NOT NULL,
	"imported" boolean DEFAULT false NOT NULL,
	"pricings" integer DEFAULT 0 NOT NULL,
	"gaps" text[] DEFAULT '{}' NOT NULL,
	"notices" text[] DEFAULT '{}' NOT NULL,
	"attended_until" timestamp with time zone,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	CONSTRAINT "runs_name_unique" UNIQUE("name"),
	CONSTRAINT "runs_key_unique" UNIQUE("key")
);
--> statement-breakpoint
CREATE TABLE "tribunal"."setups" (
	"hash" text PRIMARY KEY NOT NULL,
	"spec" jsonb NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tribunal"."sources" (
	"hash" text PRIMARY KEY NOT NULL,
	"body" "bytea" NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tribunal"."texts" (
	"hash" text PRIMARY KEY NOT NULL,
	"body" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tribunal"."answers" (
	"key" text PRIMARY KEY NOT NULL,
	"label" text NOT NULL,
	"confidence" double precision NOT NULL,
	"confidence_source" text NOT NULL,
	"rationale" text,
	"probabilities" jsonb NOT NULL,
	"replies" json NOT NULL,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tribunal"."judgments" (
	"disclosure" bigint NOT NULL,
	"setup" text NOT NULL,
	"agent" text NOT NULL,
	"answer" text NOT NULL,
	CONSTRAINT "judgments_disclosure_setup_agent_pk" PRIMARY KEY("disclosure","setup","agent")
);
--> statement-breakpoint
CREATE TABLE "tribunal"."predictions" (
	"disclosure" bigint NOT NULL,
	"setup" text NOT NULL,
	"aggregator" integer,
	"sample" text NOT NULL,
	"probability" double precision,
	"up" boolean NOT NULL,
	"made_at" timestamp with time zone DEFAULT now() NOT NULL,
	"released_at" timestamp with time zone NOT NULL,
	CONSTRAINT "predictions_once" UNIQUE NULLS NOT DISTINCT("disclosure","setup","aggregator")
);
--> statement-breakpoint
CREATE TABLE "tribunal"."readings" (
	"disclosure" bigint NOT NULL,
	"setup" text NOT NULL,
	"text" text,
	"input" text,
	"flags" text[] NOT NULL,
	"cut" jsonb NOT NULL,
	CONSTRAINT "readings_disclosure_setup_pk" PRIMARY KEY("disclosure","setup")
);
--> statement-breakpoint
CREATE TABLE "tribunal"."sentence_tones" (
	"key" uuid PRIMARY KEY NOT NULL,
	"probabilities" double precision[] NOT NULL,
	"pieces" text[]
);
--> statement-breakpoint
CREATE TABLE "tribunal"."tones" (
	"text" text NOT NULL,
	"finbert" text NOT NULL,
	"label" text NOT NULL,
	"tone" double precision NOT NULL,
	"counts" jsonb NOT NULL,
	CONSTRAINT "tones_text_finbert_pk" PRIMARY KEY("text","finbert")
);
--> statement-breakpoint
ALTER TABLE "tribunal"."deliveries" ADD CONSTRAINT "deliveries_round_rounds_id_fk" FOREIGN KEY ("round") REFERENCES "tribunal"."rounds"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tribunal"."tasks" ADD CONSTRAINT "tasks_run_runs_id_fk" FOREIGN KEY ("run") REFERENCES "tribunal"."runs"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tribunal"."tasks" ADD CONSTRAINT "tasks_setup_setups_hash_fk" FOREIGN KEY ("setup") REFERENCES "tribunal"."setups"("hash") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tribunal"."aggregators" ADD CONSTRAINT "aggregators_setup_setups_hash_fk" FOREIGN KEY ("setup") REFERENCES "tribunal"."setups"("hash") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tribunal"."disclosures" ADD CONSTRAINT "disclosures_source_sources_hash_fk" FOREIGN KEY ("source") REFERENCES "tribunal"."sources"("hash") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tribunal"."downloads" ADD CONSTRAINT "downloads_disclosure_disclosures_id_fk" FOREIGN KEY ("disclosure") REFERENCES "tribunal"."disclosures"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tribunal"."members" ADD CONSTRAINT "members_run_runs_id_fk" FOREIGN KEY ("run") REFERENCES "tribunal"."runs"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tribunal"."members" ADD CONSTRAINT "members_disclosure_disclosures_id_fk" FOREIGN KEY ("disclosure") REFERENCES "tribunal"."disclosures"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tribunal"."promotions" ADD CONSTRAINT "promotions_aggregator_aggregators_id_fk" FOREIGN KEY ("aggregator") REFERENCES "tribunal"."aggregators"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tribunal"."runs" ADD CONSTRAINT "runs_setup_setups_hash_fk" FOREIGN KEY ("setup") REFERENCES "tribunal"."setups"("hash") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tribunal"."runs" ADD CONSTRAINT "runs_finbert_finberts_hash_fk" FOREIGN KEY ("finbert") REFERENCES "tribunal"."finberts"("hash") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tribunal"."runs" ADD CONSTRAINT "runs_aggregator_aggregators_id_fk" FOREIGN KEY ("aggregator") REFERENCES "tribunal"."aggregators"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tribunal"."runs" ADD CONSTRAINT "runs_filing_rules_texts_hash_fk" FOREIGN KEY ("filing_rules") REFERENCES "tribunal"."texts"("hash") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tribunal"."runs" ADD CONSTRAINT "runs_analysis_texts_hash_fk" FOREIGN KEY ("analysis") REFERENCES "tribunal"."texts"("hash") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tribunal"."judgments" ADD CONSTRAINT "judgments_disclosure_disclosures_id_fk" FOREIGN KEY ("disclosure") REFERENCES "tribunal"."disclosures"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tribunal"."judgments" ADD CONSTRAINT "judgments_setup_setups_hash_fk" FOREIGN KEY ("setup") REFERENCES "tribunal"."setups"("hash") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tribunal"."judgments" ADD CONSTRAINT "judgments_answer_answers_key_fk" FOREIGN KEY ("answer") REFERENCES "tribunal"."answers"("key") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tribunal"."predictions" ADD CONSTRAINT "predictions_disclosure_disclosures_id_fk" FOREIGN KEY ("disclosure") REFERENCES "tribunal"."disclosures"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tribunal"."predictions" ADD CONSTRAINT "predictions_setup_setups_hash_fk" FOREIGN KEY ("setup") REFERENCES "tribunal"."setups"("hash") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tribunal"."predictions" ADD CONSTRAINT "predictions_aggregator_aggregators_id_fk" FOREIGN KEY ("aggregator") REFERENCES "tribunal"."aggregators"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tribunal"."readings" ADD CONSTRAINT "readings_disclosure_disclosures_id_fk" FOREIGN KEY ("disclosure") REFERENCES "tribunal"."disclosures"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tribunal"."readings" ADD CONSTRAINT "readings_setup_setups_hash_fk" FOREIGN KEY ("setup") REFERENCES "tribunal"."setups"("hash") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tribunal"."readings" ADD CONSTRAINT "readings_text_texts_hash_fk" FOREIGN KEY ("text") REFERENCES "tribunal"."texts"("hash") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tribunal"."readings" ADD CONSTRAINT "readings_input_texts_hash_fk" FOREIGN KEY ("input") REFERENCES "tribunal"."texts"("hash") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tribunal"."tones" ADD CONSTRAINT "tones_text_texts_hash_fk" FOREIGN KEY ("text") REFERENCES "tribunal"."texts"("hash") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tribunal"."tones" ADD CONSTRAINT "tones_finbert_finberts_hash_fk" FOREIGN KEY ("finbert") REFERENCES "tribunal"."finberts"("hash") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "deliveries_round" ON "tribunal"."deliveries" USING btree ("round");--> statement-breakpoint
CREATE INDEX "deliveries_pending" ON "tribunal"."deliveries" USING btree ("id") WHERE state = 'pending';--> statement-breakpoint
CREATE INDEX "rounds_open" ON "tribunal"."rounds" USING btree ("look_at") WHERE look_at is not null;--> statement-breakpoint
CREATE INDEX "tasks_queue" ON "tribunal"."tasks" USING btree ("queue","state","urgent","id");--> statement-breakpoint
CREATE INDEX "tasks_run" ON "tribunal"."tasks" USING btree ("run","stage","state") WHERE run is not null;--> statement-breakpoint
CREATE INDEX "tasks_accession" ON "tribunal"."tasks" USING btree ("spec") WHERE stage = 'ingest';--> statement-breakpoint
CREATE INDEX "members_public_id" ON "tribunal"."members" USING btree ("public_id","run");--> statement-breakpoint
CREATE INDEX "members_disclosure" ON "tribunal"."members" USING btree ("disclosure","run");--> statement-breakpoint
CREATE INDEX "members_released" ON "tribunal"."members" USING btree ("run","released_at");--> statement-breakpoint
CREATE INDEX "members_ticker" ON "tribunal"."members" USING btree ("ticker");--> statement-breakpoint
CREATE INDEX "members_provider_ticker" ON "tribunal"."members" USING btree ("run","provider_ticker") WHERE provider_ticker is not null;--> statement-breakpoint
CREATE INDEX "answers_unexplained" ON "tribunal"."answers" USING btree ("key") WHERE rationale is null;--> statement-breakpoint
CREATE INDEX "predictions_released" ON "tribunal"."predictions" USING btree ("released_at","disclosure");--> statement-breakpoint
CREATE INDEX "predictions_version" ON "tribunal"."predictions" USING btree ("aggregator","released_at","disclosure") WHERE aggregator is not null;--> statement-breakpoint
CREATE INDEX "predictions_sample" ON "tribunal"."predictions" USING btree ("sample","released_at","disclosure") WHERE sample <> 'later';--> statement-breakpoint
CREATE INDEX "readings_empty" ON "tribunal"."readings" USING btree ("setup","disclosure") WHERE text is null;--> statement-breakpoint
-- lz4 stores a text several times as fast as the default, but not every build of Postgres has it. Without it, texts
-- are stored as they are: the default would cost more than all else that a disclosure asks of the database.
DO $$ BEGIN
  ALTER TABLE "tribunal"."sources" ALTER COLUMN "body" SET STORAGE EXTERNAL;
  BEGIN
    ALTER TABLE "tribunal"."texts" ALTER COLUMN "body" SET COMPRESSION lz4;
    ALTER TABLE "tribunal"."answers" ALTER COLUMN "replies" SET COMPRESSION lz4;
  EXCEPTION WHEN feature_not_supported THEN
    ALTER TABLE "tribunal"."texts" ALTER COLUMN "body" SET STORAGE EXTERNAL;
  END;
END $$;
