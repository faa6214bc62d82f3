/** The hazard codes of a tap's mask. */
export const MASK_HAZARDS = {
  MASK_DROPPED: 'The tap will store something that its mask has kept out of the store.',
  MASK_UNMATCHED: 'A header or path of the mask has matched nothing in the messages so far.',
  UNMASKED_COPIES: "A new mask changes neither the messages that are stored nor the copies in the broker's buffer.",
} as const;
