package apidiff

import (
	"maps"
	"os"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/landfall-project/landfall/internal/sandbox/binaries"
)

var released = map[string]string{
	"go.mod":             "module example.com/m\n\ngo 1.26\n",
	"api/api.go":         "package api\nfunc Get(int) {}",
	"report/report.go":   "package report\nconst Limit = 1",
	"internal/x/x.go":    "package x\nfunc Hidden() {}",
	"cmd/tool/main.go":   "package main\nfunc Run() {}\nfunc main() {}",
	"test/story_test.go": "package test",
}

// writeModule writes the released module with some files replaced. An empty text removes one.
func writeModule(t *testing.T, edits map[string]string) string {
	t.Helper()
	texts, files := maps.Clone(released), fstest.MapFS{}
	maps.Copy(texts, edits)
	for name, text := range texts {
		if text != "" {
			files[name] = &fstest.MapFile{Data: []byte(text)}
		}
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestIncompatible(t *testing.T) {
	path, err := binaries.Path(t.Context(), binaries.APIDiff)
	if err != nil {
		t.Fatal(err)
	}
	tool, saved := Tool(path), t.TempDir()
	if err := tool.Save(t.Context(), writeModule(t, nil), saved); err != nil {
		t.Fatal(err)
	}
	for reason, test := range map[string]struct {
		edits   map[string]string
		want    []string
		wantErr bool
	}{
		"additions are compatible": {
			edits: map[string]string{"api/more.go": "package api\nfunc Put() {}", "other/other.go": "package other"},
		},
		"what nobody can import may go": {
			edits: map[string]string{"internal/x/x.go": "", "cmd/tool/main.go": "", "test/story_test.go": ""},
		},
		"each package's changes are listed": {
			edits: map[string]string{"api/api.go": "package api\nfunc Get(string) {}", "report/report.go": "package report"},
			want:  []string{"example.com/m/api: Get: changed from func(int) to func(string)", "example.com/m/report: Limit: removed"},
		},
		"a package is removed": {
			edits: map[string]string{"report/report.go": ""},
			want:  []string{"example.com/m/report: package removed"},
		},
		"a package that does not compile is no pass": {
			edits:   map[string]string{"api/more.go": "package api\nvar Broken = missing"},
			wantErr: true,
		},
	} {
		t.Run(reason, func(t *testing.T) {
			got, err := tool.Incompatible(t.Context(), saved, writeModule(t, test.edits))
			if (err != nil) != test.wantErr {
				t.Fatalf("got the error %v", err)
			}
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
		})
	}
}
