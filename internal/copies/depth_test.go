package copies

import (
	"strings"
	"testing"
)

func TestCheckDepth(t *testing.T) {
	// nested returns an object whose innermost value has so many maps and lists around it.
	nested := func(levels int, open, end string) Packed {
		return Packed(`{"kind":"Nest","spec":` + strings.Repeat(open, levels-1) + "1" + strings.Repeat(end, levels-1) + "}")
	}
	for reason, test := range map[string]struct {
		object  Packed
		refused bool
	}{
		"maps at the limit":         {object: nested(maxDepth, `{"a":`, "}")},
		"lists at the limit":        {object: nested(maxDepth, "[", "]")},
		"maps past it":              {object: nested(maxDepth+1, `{"a":`, "}"), refused: true},
		"lists past it":             {object: nested(maxDepth+1, "[0,", "]"), refused: true},
		"the most that kcp decodes": {object: nested(10000, "[", "]"), refused: true},
	} {
		if err := CheckDepth(Pack(test.object.Unpack().Object).Unpack()); (err != nil) != test.refused {
			t.Errorf("%s: got %v", reason, err)
		}
	}
}
