package analysis

// Field is a part of a passage that is weighed apart.
type Field uint8

// The fields of a passage. Title and Path are those of its document. Heading has
// the titles of its sections, and Boilerplate its text that repeats other text.
const (
	Body Field = iota
	Title
	Path
	Heading
	Boilerplate
	Fields = 5
)

// Lengths has the lengths of Body, Title and Path, in words apart from stop words.
type Lengths [Path + 1]uint32

// Counts packs how often a term is in each field. A count stops growing where
// more would not change a score. A term that is only in the body has its plain
// count.
type Counts uint16

var (
	countShift = [Fields]uint{Body: 0, Boilerplate: 8, Heading: 9, Title: 11, Path: 14}
	countLimit = [Fields]uint32{Body: uint32(BodyOnly), Boilerplate: 1, Heading: 3, Title: 7, Path: 3}
)

const (
	// BodyOnly is the greatest Counts of a term that is in no other field.
	BodyOnly Counts = 1<<8 - 1
	// MaxUses is where the count of a term in the bodies of all of a document's passages stops.
	MaxUses = 1<<11 - 1
)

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

// Min returns the lesser of two counts, field by field.
func (c Counts) Min(other Counts) (least Counts) {
	if c|other <= BodyOnly {
		return min(c, other)
	}
	for f := range Field(Fields) {
		least = least.add(f, uint32(min(c.In(f), other.In(f))))
	}
	return least
}

// DocumentCounts is how often a term is in a whole document.
type DocumentCounts struct {
	// Body is the sum over the passages, up to MaxUses.
	Body uint16
	// Rest has the other fields, but for Heading, whose words the body has too.
	Rest Counts
}

// With returns the counts with those of one more passage.
func (d DocumentCounts) With(c Counts) DocumentCounts {
	const rest = ^(BodyOnly | 3<<9)
	return DocumentCounts{min(d.Body+uint16(c&BodyOnly), MaxUses), d.Rest | c&rest}
}
