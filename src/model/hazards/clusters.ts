export const CLUSTER_HAZARDS = {} as const;
