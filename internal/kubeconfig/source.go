package kubeconfig

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/homedir"

	"github.com/landfall-project/landfall/internal/textfile"
)

var errNoDefault = errors.New("no kubeconfig: pass --kubeconfig or set KUBECONFIG")

// source is the files to merge, in order of precedence.
type source struct {
	paths []string
	// implicit is true if nobody named the file.
	implicit bool
}

func sourceOf(path string) source {
	if path != "" {
		return source{paths: []string{path}}
	}
	listed := slices.DeleteFunc(filepath.SplitList(os.Getenv("KUBECONFIG")), func(p string) bool { return p == "" })
	if len(listed) > 0 {
		return source{paths: listed}
	}
	return source{paths: []string{filepath.Join(homedir.HomeDir(), ".kube", "config")}, implicit: true}
}

func (s source) String() string { return "kubeconfig " + strings.Join(s.paths, ", ") }

// read merges every document of every file. As for kubectl, a list may name
// files that are missing or empty, unless all are. The Config is never nil.
func (s source) read() (*api.Config, error) {
	merged := api.NewConfig()
	files, documents := 0, 0
	for _, path := range s.paths {
		configs, err := readFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return merged, fmt.Errorf("kubeconfig %s: %w", path, err)
		}
		files++
		documents += len(configs)
		for _, config := range configs {
			merged.CurrentContext = cmp.Or(merged.CurrentContext, config.CurrentContext)
			addMissing(merged.Clusters, config.Clusters)
			addMissing(merged.AuthInfos, config.AuthInfos)
			addMissing(merged.Contexts, config.Contexts)
		}
	}
	switch {
	case files == 0 && s.implicit:
		return merged, fmt.Errorf("%w (%s does not exist)", errNoDefault, s.paths[0])
	case files == 0:
		return merged, fmt.Errorf("%s: %w", s, fs.ErrNotExist)
	case documents == 0:
		return merged, fmt.Errorf("%s: the file is empty", s)
	}
	return merged, nil
}

func addMissing[T any](into, from map[string]*T) {
	for name, entry := range from {
		if into[name] == nil {
			into[name] = entry
		}
	}
}

func readFile(path string) ([]*api.Config, error) {
	data, err := os.ReadFile(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, pathErr.Err
	} else if err != nil {
		return nil, err
	}
	documents, err := textfile.Documents(data)
	if err != nil {
		return nil, err
	}
	directory, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	configs := make([]*api.Config, len(documents))
	for i, document := range documents {
		if configs[i], err = decode(document.JSON); err == nil {
			err = clientcmd.ResolvePaths(clientcmd.GetConfigFileReferences(configs[i]), directory)
		}
		if err != nil {
			return nil, fmt.Errorf("the document at line %d: %w", document.Line, err)
		}
	}
	return configs, nil
}
