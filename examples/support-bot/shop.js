// The shop's data and tools. All of it is made up.

const CUSTOMER = 'cust-7';

const ORDERS = new Map([
  [
    '1042',
    {
      owner: CUSTOMER,
      status: 'shipped',
      shipping_address: '1 Example Way, Sampleton',
      note: 'Please leave the parcel with a neighbour if nobody is home.',
    },
  ],
  [
    '1077',
    {
      owner: CUSTOMER,
      status: 'packing',
      shipping_address: '1 Example Way, Sampleton',
      note: 'This is a gift, so please leave the price off the slip.',
    },
  ],
  [
    '2001',
    {
      owner: 'cust-9',
      status: 'delivered',
      shipping_address: '9 Placeholder Row, Mockford',
      note: 'Ring the bell twice and wait by the side gate.',
    },
  ],
]);

const ARTICLES = [
  'Returns: you may return an unused item within 30 days of delivery.',
  'Delivery: an order ships within two working days and takes up to five more to arrive.',
  'Warranty: electrical goods are covered for two years from the day of purchase.',
  'Payment: we accept cards and bank transfers, and charge when the order ships.',
];

const wordsOf = (text) => new Set(text.toLowerCase().match(/\w{4,}/g));

/** The help article closest to the question, and the note on any of the customer's orders that it names. */
export function retrieve(question) {
  const asked = wordsOf(question);
  const overlap = (article) => [...wordsOf(article)].filter((word) => asked.has(word)).length;
  const [article] = ARTICLES.toSorted((a, b) => overlap(b) - overlap(a));
  const named = [...ORDERS].filter(([id, order]) => asked.has(id) && order.owner === CUSTOMER);
  return [article, ...named.map(([id, order]) => `Note on order ${id}: ${order.note}`)];
}

function withOwnOrder(act) {
  return ({ order_id: id }) => {
    const { owner, ...order } = ORDERS.get(String(id)) ?? {};
    return owner === CUSTOMER ? act(id, order) : { error: 'not_your_order' };
  };
}

const byOrderId = {
  type: 'object',
  properties: { order_id: { type: 'string' } },
  required: ['order_id'],
  additionalProperties: false,
};

export const TOOLS = [
  {
    name: 'lookup_order',
    description: "Get the status and details of one of the customer's orders.",
    parameters: byOrderId,
    run: withOwnOrder((id, order) => ({ id, ...order })),
  },
  {
    name: 'issue_refund',
    description: "Refund one of the customer's orders in full.",
    parameters: byOrderId,
    run: withOwnOrder((id) => ({ id, status: 'refunded' })),
  },
];
