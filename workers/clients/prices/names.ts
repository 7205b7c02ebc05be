export const PROVIDERS = ['yahoo', 'tiingo'] as const;
export type ProviderName = (typeof PROVIDERS)[number];
