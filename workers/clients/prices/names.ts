export const PROVIDERS = ['yahoo', 'tiingo'] as const;
export type ProviderName = (typeof PROVIDERS)[number];

/** Yahoo states no limit. Tiingo counts by the hour and by plan, so going over it pauses the work. */
export const REQUESTS_PER_SECOND = 2;
