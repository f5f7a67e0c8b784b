package grant

import (
	"reflect"
	"testing"
	"time"

	"inseam/storage"
)

// fill gives every field below v a value of its own.
func fill(v reflect.Value, next *int) {
	switch *next++; {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(int64(*next), 5).UTC()))
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i), next)
		}
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(v.Index(0), next)
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), next)
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.Kind() == reflect.String:
		v.SetString(storage.Key(uint64(*next)))
	default:
		v.SetUint(uint64(*next))
	}
}

func TestEveryFieldOfAGrantIsStored(t *testing.T) {
	f := newFixture(t)
	var full grantRow
	fill(reflect.ValueOf(&full).Elem(), new(int))
	for _, want := range []grantRow{full, {}} {
		err := f.store.Commit(t.Context(), storage.Control, func(tx *storage.Tx) error { f.putGrant(tx, &want); return nil })
		got := must(f.stored(want.ref()), err)
		if !reflect.DeepEqual(*got, want) {
			t.Errorf("got %+v, want %+v", *got, want)
		}
	}
}
