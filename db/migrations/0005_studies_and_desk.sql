CREATE TABLE "tribunal"."polls" (
	"feed" text PRIMARY KEY NOT NULL,
	"read_at" timestamp with time zone,
	"newest_at" timestamp with time zone
);
--> statement-breakpoint
CREATE TABLE "tribunal"."positions" (
	"date" date NOT NULL,
	"ticker" text NOT NULL,
	"side" text NOT NULL,
	"reason" text,
	"run" integer NOT NULL,
	"position" integer NOT NULL,
	"cells" jsonb NOT NULL,
	"revision" integer NOT NULL,
	"updated_at" timestamp with time zone NOT NULL,
	CONSTRAINT "positions_date_ticker_pk" PRIMARY KEY("date","ticker")
);
--> statement-breakpoint
CREATE TABLE "tribunal"."sightings" (
	"run" integer NOT NULL,
	"position" integer NOT NULL,
	"seen_at" timestamp with time zone NOT NULL,
	"signalled_at" timestamp with time zone,
	CONSTRAINT "sightings_run_position_pk" PRIMARY KEY("run","position")
);
--> statement-breakpoint
CREATE TABLE "tribunal"."daily_returns" (
	"run" integer NOT NULL,
	"security" text NOT NULL,
	"first_date" text NOT NULL,
	"last_date" text NOT NULL,
	"returns" "bytea" NOT NULL,
	CONSTRAINT "daily_returns_run_security_pk" PRIMARY KEY("run","security")
);
--> statement-breakpoint
CREATE TABLE "tribunal"."batch_requests" (
	"key" text PRIMARY KEY NOT NULL,
	"position" bigint GENERATED ALWAYS AS IDENTITY (sequence name "tribunal"."batch_requests_position_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 1 CACHE 1),
	"run" integer NOT NULL,
	"model" text NOT NULL,
	"request" json NOT NULL,
	"text" text NOT NULL,
	"bytes" integer NOT NULL,
	"prompt_tokens" integer NOT NULL,
	"reply_tokens" integer NOT NULL,
	"tasks" bigint[] NOT NULL,
	"read_by" bigint,
	"batch" uuid,
	"reply" text,
	"woken" boolean DEFAULT false NOT NULL,
	"changed_at" timestamp with time zone DEFAULT now() NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tribunal"."batches" (
	"id" uuid PRIMARY KEY NOT NULL,
	"run" integer NOT NULL,
	"model" text NOT NULL,
	"address" text NOT NULL,
	"requests" integer NOT NULL,
	"queued_tokens" bigint NOT NULL,
	"input_file" text,
	"offered_at" timestamp with time zone,
	"provider_id" text
);
--> statement-breakpoint
CREATE TABLE "tribunal"."daily_limit" (
	"only" boolean PRIMARY KEY DEFAULT true NOT NULL,
	"dollars" double precision NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tribunal"."ledger" (
	"meter" uuid NOT NULL,
	"day" date NOT NULL,
	"run" integer,
	"model" text NOT NULL,
	"batched" boolean NOT NULL,
	"input_price" double precision,
	"output_price" double precision,
	"calls" integer NOT NULL,
	"estimated_calls" integer NOT NULL,
	"prompt_tokens" bigint NOT NULL,
	"reply_tokens" bigint NOT NULL,
	CONSTRAINT "ledger_once" UNIQUE NULLS NOT DISTINCT("meter","day","run","model","batched","input_price","output_price")
);
--> statement-breakpoint
CREATE TABLE "tribunal"."model_prices" (
	"model" text PRIMARY KEY NOT NULL,
	"input_price" double precision NOT NULL,
	"output_price" double precision NOT NULL
);
--> statement-breakpoint
CREATE TABLE "tribunal"."reservations" (
	"id" uuid PRIMARY KEY NOT NULL,
	"meter" uuid NOT NULL,
	"day" date NOT NULL,
	"run" integer,
	"model" text NOT NULL,
	"batched" boolean NOT NULL,
	"input_price" double precision,
	"output_price" double precision,
	"calls" integer NOT NULL,
	"estimated_calls" integer NOT NULL,
	"prompt_tokens" bigint NOT NULL,
	"reply_tokens" bigint NOT NULL,
	"worker" uuid,
	"until" timestamp with time zone
);
--> statement-breakpoint
CREATE TABLE "tribunal"."run_payments" (
	"run" integer PRIMARY KEY NOT NULL,
	"max_cost" double precision,
	"batch" boolean DEFAULT false NOT NULL,
	"batch_tokens" bigint
);
--> statement-breakpoint
ALTER TABLE "tribunal"."tasks" ADD COLUMN "batched" boolean DEFAULT false NOT NULL;--> statement-breakpoint
ALTER TABLE "tribunal"."members" ADD COLUMN "controls" json;--> statement-breakpoint
ALTER TABLE "tribunal"."members" ADD COLUMN "security" text;--> statement-breakpoint
ALTER TABLE "tribunal"."runs" ADD COLUMN "controls" jsonb;--> statement-breakpoint
ALTER TABLE "tribunal"."positions" ADD CONSTRAINT "positions_run_runs_id_fk" FOREIGN KEY ("run") REFERENCES "tribunal"."runs"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tribunal"."sightings" ADD CONSTRAINT "sightings_run_runs_id_fk" FOREIGN KEY ("run") REFERENCES "tribunal"."runs"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tribunal"."daily_returns" ADD CONSTRAINT "daily_returns_run_runs_id_fk" FOREIGN KEY ("run") REFERENCES "tribunal"."runs"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tribunal"."batch_requests" ADD CONSTRAINT "batch_requests_text_texts_hash_fk" FOREIGN KEY ("text") REFERENCES "tribunal"."texts"("hash") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tribunal"."batches" ADD CONSTRAINT "batches_run_runs_id_fk" FOREIGN KEY ("run") REFERENCES "tribunal"."runs"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tribunal"."run_payments" ADD CONSTRAINT "run_payments_run_runs_id_fk" FOREIGN KEY ("run") REFERENCES "tribunal"."runs"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "batch_requests_batch" ON "tribunal"."batch_requests" USING btree ("batch") WHERE batch is not null;--> statement-breakpoint
CREATE INDEX "batch_requests_unsent" ON "tribunal"."batch_requests" USING btree ("model","run","position") WHERE batch is null and reply is null;--> statement-breakpoint
CREATE INDEX "batch_requests_answered" ON "tribunal"."batch_requests" USING btree ("model") WHERE reply is not null and not woken;--> statement-breakpoint
CREATE INDEX "ledger_run" ON "tribunal"."ledger" USING btree ("run");--> statement-breakpoint
CREATE INDEX "ledger_day" ON "tribunal"."ledger" USING btree ("day");