CREATE TABLE "tribunal"."daily_returns" (
	"run" integer NOT NULL,
	"security" text NOT NULL,
	"first_date" text NOT NULL,
	"last_date" text NOT NULL,
	"returns" "bytea" NOT NULL,
	CONSTRAINT "daily_returns_run_security_pk" PRIMARY KEY("run","security")
);
--> statement-breakpoint
ALTER TABLE "tribunal"."members" ADD COLUMN "security" text;--> statement-breakpoint
ALTER TABLE "tribunal"."daily_returns" ADD CONSTRAINT "daily_returns_run_runs_id_fk" FOREIGN KEY ("run") REFERENCES "tribunal"."runs"("id") ON DELETE no action ON UPDATE no action;