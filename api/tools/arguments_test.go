package tools

import (
	"encoding/json"
	"errors"
	"reflect"
	"testing"

	"inseam/api/ops"
	"inseam/storage/model"
)

func FuzzArgumentsAreInRangeOrInvalid(f *testing.F) {
	for _, seed := range []string{
		`{"q":"a","topK":5.0,"hosts":["a"],"path":null}`, `{"q":"a","topK":1e300}`, `{"q":"a","offset":-1}`,
		`{"Q":"a"}`, `{"q":"a","hosts":[1]}`, `[]`, `null`, ``,
	} {
		f.Add([]byte(seed))
	}
	search, err := All(new(ops.Service)).Find("search")
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var arguments any
		if json.Unmarshal(text, &arguments) != nil {
			return
		}
		var in ops.SearchInput
		switch err := search.decode(arguments, reflect.ValueOf(&in).Elem()); {
		case err != nil && !errors.Is(err, model.Invalid):
			t.Errorf("an error of another kind: %v", err)
		case err == nil && (in.TopK < 0 || in.TopK > 100 || in.Offset < 0 || in.Offset > 10000):
			t.Errorf("accepted %+v", in)
		}
	})
}
