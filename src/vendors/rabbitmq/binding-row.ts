/** A binding, as the management API lists it. */
export interface BindingRow {
  source: string;
  destination: string;
  destination_type: string;
  routing_key: string;
  arguments: Record<string, unknown>;
  properties_key: string;
}
