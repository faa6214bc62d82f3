export const WITHHELD = '(withheld)';

/** With a stray `@`, `/` or `?` there is no telling where a password ends, so only this plain form is shown. */
const PLAIN_URI =
  /^(amqps?:\/\/)(?:([^\s:@/?#]*)(?::[^\s@/?#]*)?@)?((?:[\w.-]*|\[[\da-f:.]+\])(?::\d{1,5})?(?:\/[^\s:@/?#,]*)?)(?:\?([^\s@#]*))?$/i;

/** Any other, such as the `password` of a key file, may be a secret. */
const HARMLESS_PARAMETER =
  /^(?:heartbeat|connection_timeout|channel_max|frame_max|auth_mechanism|sasl|verify|fail_if_no_peer_cert|depth|server_name_indication|hostname|cacertfile|certfile|keyfile)=[\w./%-]*$/;

function withoutSecrets(uri: unknown): string {
  const match = typeof uri === 'string' ? PLAIN_URI.exec(uri) : null;
  if (!match) return WITHHELD;
  const [, scheme, user, place, query = ''] = match;
  const kept = query.split('&').filter((parameter) => HARMLESS_PARAMETER.test(parameter));
  return `${scheme}${user ? `${user}@` : ''}${place}${kept.length > 0 ? `?${kept.join('&')}` : ''}`;
}

/** The broker takes one URI or a list of them. */
export function shownUris(uris: unknown): string[] {
  return [uris ?? []].flat().map(withoutSecrets);
}
