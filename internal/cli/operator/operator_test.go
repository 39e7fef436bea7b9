package operator

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestMistakesNameTheirFix(t *testing.T) {
	for args, want := range map[string]string{
		"join":                                         "expected one NAME",
		"join East":                                    "lower-case",
		"join a.b":                                     "cannot name a target",
		"join system":                                  "hub's namespace",
		"join " + strings.Repeat("a", 55):              "at most 54",
		"join east":                                    "--cluster-kubeconfig",
		"join east --labels region":                    "key=value",
		"join east --resources -ing,ds":                "write +ds",
		"join east --server kcp:6443":                  "https URL",
		"join east --image landfall:":                  "names no image",
		"join east --output json":                      "neither manifests nor values",
		"join east -o values --image a:b":              "image.repository",
		"join east --syncer-kubeconfig no/such/folder": "cannot write",
		"join east --syncer-kubeconfig join.go --cluster-kubeconfig ./join.go": "overwrite your own kubeconfig",
		"install --hub-kubeconfig no/such/folder":                              "cannot write",
		"install --hub-kubeconfig .":                                           "not a regular file",
		"prune east":                                                           "--cluster-kubeconfig",
		"status -o wide":                                                       "json or yaml",
		"status --actor me":                                                    "operator, user or none",
		"status east-1":                                                        "--target",
		"join east -o values --server https://kcp":                             "--syncer-kubeconfig",
		"status east":                                                          "--target",
		"status --tenant-workspace A/b":                                        "root:landfall",
		"leave east --timeout 0":                                               "positive",
		"install --location-workspace *":                                       "root:landfall",
		"revoke a --tenant-workspace A/b":                                      "root:landfall",
	} {
		root := &cobra.Command{Use: "landfall"}
		root.AddCommand(Commands()...)
		root.SetArgs(append(strings.Fields(args), "--kubeconfig", filepath.Join(t.TempDir(), "missing")))
		root.SetOut(io.Discard)
		root.SetErr(io.Discard)
		if err := root.ExecuteContext(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("landfall %s: got %v, want an error with %q", args, err, want)
		}
	}
}

func TestCredentialIsPrivateAndWrittenOnlyOnChange(t *testing.T) {
	path := filepath.Join(t.TempDir(), "kubeconfig")
	write := func(content string) os.FileInfo {
		t.Helper()
		if err := writeCredential(path, []byte(content)); err != nil {
			t.Fatal(err)
		}
		info, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := os.ReadFile(path); string(got) != content || info.Mode() != 0o600 {
			t.Fatalf("got %q with mode %v and error %v, want %q with mode 0600", got, info.Mode(), err, content)
		}
		return info
	}
	if err := os.WriteFile(path, []byte("one"), 0o644); err != nil {
		t.Fatal(err)
	}
	first := write("one")
	if !os.SameFile(first, write("one")) {
		t.Error("an unchanged credential was replaced")
	}
	if os.SameFile(first, write("two")) {
		t.Error("a changed credential was written in place")
	}
}
