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
ALTER TABLE "tribunal"."positions" ADD CONSTRAINT "positions_run_runs_id_fk" FOREIGN KEY ("run") REFERENCES "tribunal"."runs"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "tribunal"."sightings" ADD CONSTRAINT "sightings_run_runs_id_fk" FOREIGN KEY ("run") REFERENCES "tribunal"."runs"("id") ON DELETE no action ON UPDATE no action;