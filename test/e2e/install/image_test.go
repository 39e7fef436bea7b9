package install_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/x509"
	"debug/elf"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/landfall-project/landfall/test/internal/harness"
)

// image is one that has been pulled and unpacked. The library that built it takes no part in that.
type image struct {
	root   string
	Config struct {
		Entrypoint, Env []string
		User            string
	}
	RootFS struct {
		DiffIDs []string `json:"diff_ids"`
	}
}

type descriptor struct {
	Digest   string
	Platform struct{ OS, Architecture string }
}

// pull unpacks the image for this machine in root.
func (r *registry) pull(t *testing.T, reference, root string) *image {
	t.Helper()
	name, found := strings.CutPrefix(reference, r.host+"/")
	if !found {
		t.Fatalf("the image %s is not in the release's registry", reference)
	}
	repository, tag, _ := strings.Cut(name, ":")
	var index struct{ Manifests []descriptor }
	harness.Check(t, json.Unmarshal(r.get(t, repository, "manifests", tag), &index))
	ours := slices.IndexFunc(index.Manifests, func(d descriptor) bool {
		return d.Platform.OS == runtime.GOOS && d.Platform.Architecture == runtime.GOARCH
	})
	if ours < 0 {
		t.Fatalf("%s has no image for this machine: %+v", reference, index)
	}
	var manifest struct {
		Config descriptor
		Layers []descriptor
	}
	harness.Check(t, json.Unmarshal(r.get(t, repository, "manifests", index.Manifests[ours].Digest), &manifest))
	pulled := &image{root: root}
	harness.Check(t, json.Unmarshal(r.get(t, repository, "blobs", manifest.Config.Digest), pulled))

	var unpacked []string
	for _, layer := range manifest.Layers {
		stream, err := gzip.NewReader(bytes.NewReader(r.get(t, repository, "blobs", layer.Digest)))
		harness.Check(t, err)
		archive, err := io.ReadAll(stream)
		harness.Check(t, err)
		unpack(t, archive, root)
		unpacked = append(unpacked, digestOf(archive))
	}
	if !slices.Equal(unpacked, pulled.RootFS.DiffIDs) {
		t.Fatalf("the layers are %v, and the configuration lists %v", unpacked, pulled.RootFS.DiffIDs)
	}
	return pulled
}

// unpack gives the test only the rights that the image's user has, who owns no file.
func unpack(t *testing.T, archive []byte, root string) {
	t.Helper()
	for files := tar.NewReader(bytes.NewReader(archive)); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return
		}
		harness.Check(t, err)
		path, others := filepath.Join(root, header.Name), os.FileMode(header.Mode&0o7)
		if others&0o6 != 0o4 || header.Typeflag == tar.TypeDir && others != 0o5 {
			t.Fatalf("%s has the mode %o: the image's user must read it, and not write it", header.Name, header.Mode)
		}
		if header.Typeflag == tar.TypeDir {
			harness.Check(t, os.MkdirAll(path, 0o700))
			continue
		}
		content, err := io.ReadAll(files)
		harness.Check(t, err)
		harness.Check(t, os.WriteFile(path, content, others<<6))
	}
}

// lookPath finds a program by the image's own PATH.
func (i *image) lookPath(t *testing.T, program string) string {
	t.Helper()
	for _, variable := range i.Config.Env {
		if dirs, is := strings.CutPrefix(variable, "PATH="); is {
			for _, dir := range filepath.SplitList(dirs) {
				if path, err := exec.LookPath(filepath.Join(i.root, dir, program)); err == nil {
					return path
				}
			}
		}
	}
	t.Fatalf("the image has no %s in %v", program, i.Config.Env)
	return ""
}

// checkImage runs the entry point, and checks what a process outside a container would not miss.
func (s *site) checkImage(t *testing.T, version string) {
	image := s.kubelet.image(t, s.kubelet.registry.name+"/landfall:"+version)
	if len(image.Config.Entrypoint) == 0 {
		t.Fatal("the image has no entry point")
	}
	program := image.lookPath(t, image.Config.Entrypoint[0])
	cmd := exec.CommandContext(t.Context(), program, append(image.Config.Entrypoint[1:], "--version")...)
	cmd.Dir, cmd.Env = image.root, image.Config.Env
	if out, err := cmd.CombinedOutput(); err != nil || string(out) != version+"\n" {
		t.Errorf("the entry point printed %q (%v), want %s", out, err, version)
	}

	binary, err := elf.Open(program)
	harness.Check(t, err)
	defer binary.Close() //nolint:errcheck // It is only read.
	if slices.ContainsFunc(binary.Progs, func(segment *elf.Prog) bool { return segment.Type == elf.PT_INTERP }) {
		t.Error("the program needs a dynamic linker, and the image has none")
	}
	user, _, _ := strings.Cut(image.Config.User, ":")
	if id, err := strconv.Atoi(user); err != nil || id == 0 {
		t.Errorf("a kubelet would refuse the user %q under runAsNonRoot", image.Config.User)
	}
	roots, err := os.ReadFile(filepath.Join(image.root, "etc/ssl/certs/ca-certificates.crt"))
	harness.Check(t, err)
	if !x509.NewCertPool().AppendCertsFromPEM(roots) {
		t.Error("the image trusts no certificate authority")
	}
}
