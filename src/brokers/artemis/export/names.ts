/** Why broker.xml cannot hold a divert of this name, or null. */
export function whyNotXmlName(name: string): string | null {
  return /^[A-Za-z_][\w.-]*$/.test(name)
    ? null
    : 'In broker.xml it must start with a letter or `_`, and go on with letters, digits, `.`, `-` and `_`.';
}
