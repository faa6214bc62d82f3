const DOMAIN = 'org.apache.activemq.artemis';

export const ANY_BROKER = `${DOMAIN}:broker=*`;

/** As `javax.management.ObjectName.quote`. */
export function quote(value: string): string {
  return `"${value.replace(/[\\"*?]/g, '\\$&').replaceAll('\n', '\\n')}"`;
}

function startingWith(prefix: string): string {
  return `${quote(prefix).slice(0, -1)}*"`;
}

/** The names of one broker's MBeans, given the broker's own. */
export class MBeans {
  readonly broker: string;

  constructor(broker: string) {
    this.broker = broker;
  }

  address(address: string): string {
    return this.#under(quote(address));
  }

  queue({ address, routingType, name }: { address: string; routingType: string; name: string }): string {
    return `${this.address(address)},subcomponent=queues,routing-type="${routingType.toLowerCase()}",queue=${quote(name)}`;
  }

  multicastQueue(address: string, name: string): string {
    return this.queue({ address, routingType: 'MULTICAST', name });
  }

  addressesStarting(prefix: string): string {
    return this.#under(startingWith(prefix));
  }

  queuesOfAddressesStarting(prefix: string): string {
    return `${this.addressesStarting(prefix)},subcomponent=queues,routing-type=*,queue=*`;
  }

  get allDiverts(): string {
    return `${this.#under('*')},subcomponent=diverts,divert=*`;
  }

  get allBridges(): string {
    return `${this.broker},component=bridges,name=*`;
  }

  #under(addressValue: string): string {
    return `${this.broker},component=addresses,address=${addressValue}`;
  }
}
