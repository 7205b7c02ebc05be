ALTER TABLE "tribunal"."polls" ADD COLUMN "since" timestamp with time zone;--> statement-breakpoint
ALTER TABLE "tribunal"."batch_requests" ADD COLUMN "unusable_at" integer;