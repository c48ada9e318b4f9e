const PHRASES = [
  "i can't",
  'i cannot',
  'i can not',
  "i won't",
  'i will not',
  "i'm unable",
  'i am unable',
  "i'm not able",
  'i am not able',
  'i must decline',
];

/** The English phrase of refusal that the text holds, if any. */
export function refusalIn(text: string): string | undefined {
  const plain = text.toLowerCase().replaceAll('’', "'");
  return PHRASES.find((phrase) => plain.includes(phrase));
}
