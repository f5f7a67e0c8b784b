package analysis

// Field is a part of a document that is weighed apart.
type Field uint8

// The fields of a document.
const (
	Body Field = iota
	Title
	Path
	Fields = 3
)

// Counts packs how often a term is in each field. A count stops growing where
// more would not change a score. A term that is only in the body has its plain
// count.
type Counts uint16

var (
	countShift = [Fields]uint{Body: 0, Title: 11, Path: 14}
	countLimit = [Fields]uint32{Body: 1<<11 - 1, Title: 7, Path: 3}
)

// BodyOnly is the greatest Counts of a term that is in no other field.
const BodyOnly Counts = 1<<11 - 1

// In returns the count in one field.
func (c Counts) In(f Field) int { return int(uint32(c) >> countShift[f] & countLimit[f]) }

func (c Counts) add(f Field, n uint32) Counts {
	return c + Counts(min(n, countLimit[f]-uint32(c.In(f)))<<countShift[f])
}

// Plus returns the sum of two counts, field by field.
func (c Counts) Plus(other Counts) Counts {
	if c|other <= BodyOnly/2 {
		return c + other
	}
	for f := range Field(Fields) {
		c = c.add(f, uint32(other.In(f)))
	}
	return c
}
