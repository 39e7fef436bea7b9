package bind

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestSelectorsKeepTheirMeaning(t *testing.T) {
	for text, want := range map[string]string{
		"a=1":                "a=1",
		"a==1, b!=2":         "a=1,b notin (2)",
		"a=1,a=2":            "a=1,a in (2)",
		"a in (2,1),b,!c":    "a in (1,2),b,!c",
		"example.com/tier=x": "example.com/tier=x",
		" ":                  "<none>",
	} {
		selector, err := ParseSelector(text)
		if got := metav1.FormatLabelSelector(selector); err != nil || got != want {
			t.Errorf("ParseSelector(%q) = %s, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"a>1", "a in (", "a=b c"} {
		if _, err := ParseSelector(text); err == nil {
			t.Errorf("ParseSelector(%q) gave no error", text)
		}
	}
}
