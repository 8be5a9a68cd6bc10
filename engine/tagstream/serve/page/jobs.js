// What a newcomer can try in one click, and what the shipped models' tags mean.
const GRAMMAR = {
  language: "en",
  intents: {
    SetLight: { data: [{ sentences: ["set the {room} light to {level} percent"] }] },
    Switch: { data: [{ sentences: ["turn {state} the {room} light"] }] },
    StartTimer: { data: [{ sentences: ["(set|start) a timer for {minutes} minute[s]"] }] },
  },
  lists: {
    room: { values: ["kitchen", "bedroom", "garage"] },
    state: { values: ["on", "off"] },
    level: { range: { from: 0, to: 100 } },
    minutes: { range: { from: 1, to: 90 } },
  },
};
const price = (day) => 100 + day / 25 + 4 * Math.sin(day / 13) + Math.sin(day * day);

export const JOBS = [
  {
    title: "Redaction",
    model: "pii",
    about: "Personal data is found as you type. The text on the right is what an LLM would get.",
    text:
      "Hi, this is Nadia Brennan. My order never came to 18 Alder Street, Portland, OR 97205. " +
      "Write to nadia.brennan@example.com or call 503-555-0142.\n\n",
  },
  {
    title: "Entities",
    model: "en-entities",
    about: "People, organisations and places, each as soon as it is certain.",
    text: "Amara Nwosu left Microsoft last spring to join the United Nations in Geneva.\n\n",
  },
  {
    title: "Dictation",
    model: "en-speech",
    about: "A recording in a synthetic voice. Press Speak to use your own.",
    recording: "dictation.mp3",
  },
  {
    title: "Voice commands",
    model: "en-speech",
    about:
      "Press Speak and say “set the kitchen light to forty percent”, “turn off the garage light” " +
      "or “start a timer for ten minutes”. Anything else is ignored.",
    options: { grammar: [JSON.stringify(GRAMMAR)] },
    recording: "commands.mp3",
  },
  {
    title: "Prices",
    model: "trend",
    about: "Made-up prices with a pattern. On real markets, expect calls near 50%.",
    text: Array.from({ length: 240 }, (_, day) => price(day).toFixed(2)).join(" "),
  },
];

export const MEANINGS = {
  ADJ: "adjective",
  ADP: "preposition, such as “in” or “to”",
  ADV: "adverb",
  AUX: "helping verb, such as “is” or “will”",
  CCONJ: "joining word, such as “and”",
  DET: "determiner, such as “the” or “this”",
  INTJ: "exclamation",
  NOUN: "noun",
  NUM: "number",
  PART: "particle, such as “not” or “’s”",
  PRON: "pronoun",
  PROPN: "proper noun",
  PUNCT: "punctuation",
  SCONJ: "word that opens a clause, such as “if”",
  SYM: "symbol",
  VERB: "verb",
  X: "other, such as a foreign word",
  PERSON: "a person’s name",
  ORG: "organisation",
  PLACE: "place",
  ADDRESS: "postal address",
  EMAIL: "e-mail address",
  PHONE: "phone number",
  CARD: "payment card number",
  ACCOUNT: "bank or other account number",
  ID: "identity number, such as a passport’s",
  BIRTH_DATE: "date of birth",
  IP: "network address",
  USERNAME: "user name",
  SECRET: "password, key or token",
  up: "the next move is more likely a rise",
  down: "the next move is more likely a fall",
};
