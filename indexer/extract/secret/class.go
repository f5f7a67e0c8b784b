package secret

// A class is a set of bytes.
type class [256]bool

func classOf(members string) *class {
	c := new(class)
	for i := range len(members) {
		c[members[i]] = true
	}
	return c
}

func allBut(others string) *class {
	c := classOf(others)
	for i := range c {
		c[i] = !c[i]
	}
	return c
}

const (
	digitBytes = "0123456789"
	lowerBytes = "abcdefghijklmnopqrstuvwxyz"
	upperBytes = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	alnumBytes = digitBytes + lowerBytes + upperBytes
)

var (
	digit      = classOf(digitBytes)
	lower      = classOf(lowerBytes)
	upper      = classOf(upperBytes)
	letter     = classOf(lowerBytes + upperBytes)
	alnum      = classOf(alnumBytes)
	base64Std  = classOf(alnumBytes + "+/=")
	base64URL  = classOf(alnumBytes + "-_")
	base64Any  = classOf(alnumBytes + "+/=-_.~")
	blank      = classOf(" \t")
	space      = classOf(" \t\r\n")
	withinLine = allBut("\r\n")
)

func (c *class) all(s []byte) bool { return c.count(s) == len(s) }

func (c *class) count(s []byte) (n int) {
	for _, b := range s {
		if c[b] {
			n++
		}
	}
	return n
}
