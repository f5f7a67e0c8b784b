package analysis

// queue holds terms until lookAhead of them can be looked up together. One alone
// would wait for memory, which takes longer than all else that is done for it.
type queue struct {
	text   []byte
	ends   [lookAhead]int
	hashes [lookAhead]uint64
	size   int
}

// countLater counts one use of a term in the current field, at the latest in settle.
func (a *Analyzer) countLater(term []byte) {
	q := &a.queue
	q.text = append(q.text, term...)
	q.ends[q.size], q.hashes[q.size] = len(q.text), a.table.hash(term)
	if q.size++; q.size == lookAhead {
		a.countQueued()
	}
}

func (a *Analyzer) countQueued() {
	q, start := &a.queue, 0
	a.table.fetch(q.hashes[:q.size])
	for n, end := range q.ends[:q.size] {
		a.count(a.numberHashed(q.text[start:end], q.hashes[n]), 1)
		start = end
	}
	q.text, q.size = q.text[:0], 0
}
