ALTER TABLE "tribunal"."members" ADD COLUMN "controls" json;--> statement-breakpoint
ALTER TABLE "tribunal"."runs" ADD COLUMN "controls" jsonb;