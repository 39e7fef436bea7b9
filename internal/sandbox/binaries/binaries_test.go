package binaries

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func write(t *testing.T, path, content string, mode os.FileMode) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), mode); err != nil {
		t.Fatal(err)
	}
}

func TestSupplied(t *testing.T) {
	assets := t.TempDir()
	server, text := filepath.Join(assets, APIServer), filepath.Join(assets, Kubectl)
	write(t, server, "", 0o700)
	write(t, text, "", 0o600)

	for name, test := range map[string]struct {
		kcp, assets, program string
		want, wantErr        string
	}{
		"nothing set":              {program: KCP},
		"kcp given":                {kcp: server, program: KCP, want: server},
		"kcp missing":              {kcp: server + "x", program: KCP, wantErr: "KCP_BINARY is wrong"},
		"kcp is a folder":          {kcp: assets, program: KCP, wantErr: "not an executable file"},
		"asset given":              {assets: assets, program: APIServer, want: server},
		"asset lacking is built":   {assets: assets, program: Scheduler},
		"asset not executable":     {assets: assets, program: Kubectl, wantErr: "not an executable file"},
		"assets missing":           {assets: assets + "x", program: Etcd, wantErr: "KUBEBUILDER_ASSETS must name a folder"},
		"assets are another thing": {assets: t.TempDir(), program: Etcd, wantErr: APIServer},
		"linter is always pinned":  {assets: assets + "x", program: GolangCILint},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(KCPVariable, test.kcp)
			t.Setenv(AssetsVariable, test.assets)
			got, err := supplied(test.program)
			if got != test.want || (err == nil) != (test.wantErr == "") || err != nil && !strings.Contains(err.Error(), test.wantErr) {
				t.Errorf("got %q, %v; want %q, %q", got, err, test.want, test.wantErr)
			}
		})
	}
}

func TestKCPIsStampedLikeARelease(t *testing.T) {
	flags := stampKCP(`replace k8s.io/kubernetes v1.0.0 => example.com/fork v0.0.1
replace (
	k8s.io/kubernetes => example.com/fork v0.0.2
)
require github.com/kcp-dev/kcp v0.26.0
require (
	k8s.io/kubernetes v1.31.0 // indirect
)`)
	for _, want := range []string{"gitVersion=v1.31.0+kcp-v0.26.0", "gitMajor=1", "gitMinor=31"} {
		if !slices.Contains(flags, "k8s.io/component-base/version."+want) {
			t.Errorf("%v lacks %s", flags, want)
		}
	}
}

func TestCatalogMatchesTheModules(t *testing.T) {
	root, err := Root()
	if err != nil {
		t.Fatal(err)
	}
	for name, pinned := range catalog {
		goMod, err := os.ReadFile(filepath.Join(root, "tools", pinned.module, "go.mod"))
		if err != nil || !strings.Contains(string(goMod), pinned.pkg+"\n") {
			t.Errorf("tools/%s does not pin %s: %v", pinned.module, name, err)
		}
		if pinned.stamp != nil && strings.Contains(strings.Join(pinned.stamp(string(goMod)), " "), "v0.0.0") {
			t.Errorf("tools/%s gives no version for %s", pinned.module, name)
		}
	}
}

func TestInstalled(t *testing.T) {
	for name, test := range map[string]struct {
		program, script string
		want            bool
	}{
		"Helm 4":           {Helm, "echo v4.0.1+gabcdef", true},
		"Helm 3":           {Helm, "echo v3.19.4+gabcdef", false},
		"one that fails":   {Helm, "echo v4.0.1; exit 1", false},
		"promtool":         {Promtool, "echo 'promtool, version 3.5.0 (branch: HEAD)' >&2", true},
		"a pinned program": {GolangCILint, "echo v4.0.1", false},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			write(t, filepath.Join(dir, test.program), "#!/bin/sh\n"+test.script, 0o700)
			t.Setenv("PATH", dir)
			if got := installed(t.Context(), test.program); (got == filepath.Join(dir, test.program)) != test.want {
				t.Errorf("got %q, want it used: %v", got, test.want)
			}
		})
	}
}

// A first run would otherwise compile client-go once more for each that differs.
func TestTheDemosBuildsShareClientGo(t *testing.T) {
	root, err := Root()
	if err != nil {
		t.Fatal(err)
	}
	if makefile, err := os.ReadFile(filepath.Join(root, "Makefile")); err != nil || !strings.Contains(string(makefile), quickCompile) {
		t.Errorf("the Makefile does not compile with %s: %v", quickCompile, err)
	}
	foldersIn := func(module string) []string {
		list := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{.Dir}}", "k8s.io/client-go/kubernetes")
		list.Dir = filepath.Join(root, module)
		folders, err := list.Output()
		if err != nil {
			t.Fatalf("%s: %v", module, err)
		}
		return slices.Sorted(strings.Lines(string(folders)))
	}
	own := foldersIn(".")
	for _, name := range []string{APIServer, Kwok} {
		if diff := cmp.Diff(own, foldersIn("tools/"+catalog[name].module)); diff != "" {
			t.Errorf("%s has other versions than Landfall:\n%s", name, diff)
		}
	}
}
