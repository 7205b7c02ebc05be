ALTER TABLE "tribunal"."members" ADD COLUMN "sample" text;--> statement-breakpoint
ALTER TABLE "tribunal"."members" ADD COLUMN "rationales" boolean DEFAULT false NOT NULL;