package operator

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// checkCredentialPath accepts no path, or one that writeCredential can write and that is none of the command's inputs.
func checkCredentialPath(flag, path string, inputs []string) error {
	if path == "" {
		return nil
	}
	if existing, err := os.Stat(path); err == nil {
		if !existing.Mode().IsRegular() {
			return fmt.Errorf("%s: %s is not a regular file: name one", flag, path)
		}
		for _, input := range inputs {
			if info, err := os.Stat(input); err == nil && os.SameFile(existing, info) {
				return fmt.Errorf("%s: this would overwrite your own kubeconfig, %s: name another file", flag, input)
			}
		}
	}
	file, err := createBeside(path)
	if err == nil {
		err = errors.Join(file.Close(), os.Remove(file.Name()))
	}
	if err != nil {
		return fmt.Errorf("%s: cannot write %s: %w", flag, path, err)
	}
	return nil
}

func createBeside(path string) (*os.File, error) {
	return os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*")
}

// writeCredential replaces a file in one step, so that a process which reloads
// it never sees half. Only its owner can read it.
func writeCredential(path string, content []byte) error {
	if isCurrent(path, content) {
		return nil
	}
	file, err := createBeside(path)
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, errors.Join(err, os.Remove(file.Name())))
	}
	return nil
}

func isCurrent(path string, content []byte) bool {
	info, err := os.Stat(path)
	if err != nil || info.Mode() != 0o600 {
		return false
	}
	current, err := os.ReadFile(path)
	return err == nil && bytes.Equal(current, content)
}
