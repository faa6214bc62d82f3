import { IncomingMessage } from 'node:http';

const offersUpgrade = new WeakSet<IncomingMessage>();

/**
 * Node hands every request with an Upgrade header to the 'upgrade' listener, and Java's HttpClient offers `h2c` on
 * ordinary requests. Node decides by this property, so only a WebSocket gets it. (Node 20 has no
 * `shouldUpgradeCallback`.)
 */
export class WebSocketOnlyRequest extends IncomingMessage {
  get upgrade(): boolean {
    return (
      offersUpgrade.has(this) && (this.method === 'CONNECT' || this.headers.upgrade?.toLowerCase() === 'websocket')
    );
  }

  set upgrade(isOffered: boolean) {
    if (isOffered) offersUpgrade.add(this);
    else offersUpgrade.delete(this);
  }
}
