export const CLUSTER_HAZARDS = {
  UNLISTED_NODE: "The cluster has a member or backup that Tapline's configuration lacks, so it is not captured from.",
  NACKS_WHEN_NODE_DOWN:
    "Publishers are nacked when the node that holds the tap's queue goes down, until it is unbound.",
} as const;
