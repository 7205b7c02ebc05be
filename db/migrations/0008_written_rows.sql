ALTER TABLE "tribunal"."members" ADD COLUMN "written" jsonb;--> statement-breakpoint
ALTER TABLE "tribunal"."runs" ADD COLUMN "filing_query" text;--> statement-breakpoint
ALTER TABLE "tribunal"."runs" ADD CONSTRAINT "runs_filing_query_texts_hash_fk" FOREIGN KEY ("filing_query") REFERENCES "tribunal"."texts"("hash") ON DELETE no action ON UPDATE no action;