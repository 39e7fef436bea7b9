package refusal

// MaxWarnings is how many warnings the schema of a record allows.
const MaxWarnings = 8
