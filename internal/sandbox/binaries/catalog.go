package binaries

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// The programs that tools/ pins.
const (
	KCP               = "kcp"
	Etcd              = "etcd"
	APIServer         = "kube-apiserver"
	ControllerManager = "kube-controller-manager"
	Scheduler         = "kube-scheduler"
	Kubectl           = "kubectl"
	Kwok              = "kwok"
	Helm              = "helm"
	Promtool          = "promtool"
	ControllerGen     = "controller-gen"
	GolangCILint      = "golangci-lint"
	APIDiff           = "apidiff"
	Registry          = "registry"
)

// tool says how to build one program.
type tool struct {
	// module is the folder under tools/ that pins it.
	module string
	pkg    string
	// stamp returns the linker flags that give it its version.
	stamp func(goMod string) []string
	// installed, if set, tells whether the program of that name on the PATH will do.
	installed *versionCheck
}

// versionCheck is how to ask a program for its version, and what the answer must match.
type versionCheck struct {
	args []string
	want *regexp.Regexp
}

var (
	// The tests use Helm 4's server-side apply.
	helm4     = &versionCheck{[]string{"version", "--short"}, regexp.MustCompile(`^v4\.`)}
	promtool3 = &versionCheck{[]string{"--version"}, regexp.MustCompile(`^promtool, version 3\.`)}
)

var catalog = map[string]tool{
	KCP:               {module: "kcp", pkg: "github.com/kcp-dev/kcp/cmd/kcp", stamp: stampKCP},
	Etcd:              {module: "kubernetes", pkg: "go.etcd.io/etcd/server/v3"},
	APIServer:         {module: "kubernetes", pkg: "k8s.io/kubernetes/cmd/kube-apiserver", stamp: stampKubernetes},
	ControllerManager: {module: "kubernetes", pkg: "k8s.io/kubernetes/cmd/kube-controller-manager", stamp: stampKubernetes},
	Scheduler:         {module: "kubernetes", pkg: "k8s.io/kubernetes/cmd/kube-scheduler", stamp: stampKubernetes},
	Kubectl:           {module: "kubernetes", pkg: "k8s.io/kubernetes/cmd/kubectl", stamp: stampKubernetes},
	Kwok:              {module: "kwok", pkg: "sigs.k8s.io/kwok/cmd/kwok"},
	Helm:              {module: "helm", pkg: "helm.sh/helm/v4/cmd/helm", stamp: stampHelm, installed: helm4},
	Promtool:          {module: "promtool", pkg: "github.com/prometheus/prometheus/cmd/promtool", installed: promtool3},
	ControllerGen:     {module: "generate", pkg: "sigs.k8s.io/controller-tools/cmd/controller-gen"},
	GolangCILint:      {module: "lint", pkg: "github.com/golangci/golangci-lint/v2/cmd/golangci-lint"},
	APIDiff:           {module: "apidiff", pkg: "golang.org/x/exp/cmd/apidiff"},
	Registry:          {module: "image", pkg: "github.com/google/go-containerregistry/cmd/registry"},
}

// Names returns every name that Path accepts.
func Names() []string { return slices.Sorted(maps.Keys(catalog)) }

// Servers returns the programs that a sandbox needs.
func Servers() []string {
	return []string{KCP, Etcd, APIServer, ControllerManager, Scheduler, Kubectl, Kwok}
}

func stampKubernetes(goMod string) []string {
	return gitVersionFlags(required(goMod, "k8s.io/kubernetes"))
}

// stampKCP follows kcp's releases, which report a version like v1.31.0+kcp-v0.26.0.
func stampKCP(goMod string) []string {
	return gitVersionFlags(required(goMod, "k8s.io/kubernetes") + "+kcp-" + required(goMod, "github.com/kcp-dev/kcp"))
}

func stampHelm(goMod string) []string {
	return []string{"-X", "helm.sh/helm/v4/internal/version.version=" + required(goMod, "helm.sh/helm/v4")}
}

func gitVersionFlags(version string) []string {
	major, rest, _ := strings.Cut(strings.TrimPrefix(version, "v"), ".")
	minor, _, _ := strings.Cut(rest, ".")
	var flags []string
	for _, pkg := range []string{"k8s.io/component-base/version", "k8s.io/client-go/pkg/version"} {
		flags = append(flags,
			"-X", fmt.Sprintf("%s.gitVersion=%s", pkg, version),
			"-X", fmt.Sprintf("%s.gitMajor=%s", pkg, major),
			"-X", fmt.Sprintf("%s.gitMinor=%s", pkg, minor),
		)
	}
	return flags
}

// required returns the version of a module that a go.mod requires.
func required(goMod, module string) string {
	for line := range strings.Lines(goMod) {
		fields := strings.Fields(strings.TrimPrefix(line, "require "))
		if len(fields) >= 2 && fields[0] == module && !slices.Contains(fields, "=>") {
			return fields[1]
		}
	}
	return "v0.0.0"
}
