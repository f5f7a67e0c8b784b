package proc

import "testing"

func TestNoAddressIsGivenTwice(t *testing.T) {
	given := map[string]bool{}
	for range 500 {
		address, err := FreeAddress()
		if err != nil || given[address] {
			t.Fatalf("after %d addresses came %q (%v)", len(given), address, err)
		}
		given[address] = true
	}
}
