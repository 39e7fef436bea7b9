package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

const maxFileBytes = 4096

// files is this syncer's cluster: WORKSPACE/NAMESPACE/NAME holds a ConfigMap's data as JSON.
type files struct{ root *os.Root }

// refusal is a failure whose cause is known. The reason decides who must act.
type refusal struct {
	reason  workload.Reason
	message string
}

func (r refusal) Error() string { return r.message }

func (f files) probe() error {
	_, err := os.Stat(f.root.Name())
	return err
}

func (f files) write(file string, configMap *unstructured.Unstructured) error {
	if _, found := configMap.Object["binaryData"]; found {
		return refusal{workload.ReasonInvalid, "binaryData: this target takes only text"}
	}
	content, err := json.Marshal(configMap.Object["data"])
	if err != nil {
		return err
	}
	if len(content) > maxFileBytes {
		return refusal{workload.ReasonTooLarge, fmt.Sprintf("data: this target takes at most %d bytes", maxFileBytes)}
	}
	if stored, err := f.root.ReadFile(file); err == nil && bytes.Equal(stored, content) {
		return nil
	}
	// Readers never see half a file. No ConfigMap's name starts with a dot.
	draft := path.Join(path.Dir(file), ".draft")
	if err := f.root.WriteFile(draft, content, 0o640); err != nil {
		return err
	}
	return f.root.Rename(draft, file)
}

// prune removes all below dir that is not to be kept. It goes by the files and
// not by the records, since a crash can leave a file that has no record.
func (f files) prune(dir string, keep map[string]bool) error {
	entries, err := fs.ReadDir(f.root.FS(), dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	errs := []error{err}
	for _, entry := range entries {
		if name := path.Join(dir, entry.Name()); !keep[name] {
			errs = append(errs, f.root.RemoveAll(name))
		} else if entry.IsDir() {
			errs = append(errs, f.prune(name, keep))
		}
	}
	return errors.Join(errs...)
}
