// Release builds an archive for each platform, and a file of their checksums, in the directory dist.
//
//	go run ./release v0.1.0
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const outputDirectory = "dist"

// platforms lists GOOS-GOARCH pairs.
var platforms = []string{"linux-amd64", "linux-arm64", "darwin-amd64", "darwin-arm64", "windows-amd64", "windows-arm64"}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 || !strings.HasPrefix(os.Args[1], "v") {
		log.Fatal("usage, from the root of the checkout: go run ./release v1.2.3")
	}
	if err := buildRelease(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func buildRelease(version string) error {
	if err := os.MkdirAll(outputDirectory, 0o755); err != nil {
		return err
	}
	var checksums strings.Builder
	for _, platform := range platforms {
		fileName, archive, err := buildArchive(version, platform)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		path := filepath.Join(outputDirectory, fileName)
		if err := os.WriteFile(path, archive, 0o644); err != nil {
			return err
		}
		fmt.Fprintf(&checksums, "%x  %s\n", sha256.Sum256(archive), fileName)
		log.Print(path)
	}
	return os.WriteFile(filepath.Join(outputDirectory, "SHA256SUMS"), []byte(checksums.String()), 0o644)
}

// buildArchive returns the file name and content of the archive for version and platform. It has one directory, which
// contains the binary, the documentation and the examples.
func buildArchive(version, platform string) (fileName string, archive []byte, err error) {
	stagingDirectory, err := os.MkdirTemp("", "schedlab-release")
	if err != nil {
		return "", nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(stagingDirectory)) }()
	baseName := "schedlab-" + version + "-" + platform
	directory := filepath.Join(stagingDirectory, baseName)
	if err := errors.Join(copyDocumentation(directory), buildBinary(directory, version, platform)); err != nil {
		return "", nil, err
	}
	extension, writeArchive := ".tar.gz", writeTarGzip
	if strings.HasPrefix(platform, "windows") {
		extension, writeArchive = ".zip", writeZip
	}
	var content bytes.Buffer
	err = writeArchive(&content, os.DirFS(stagingDirectory))
	return baseName + extension, content.Bytes(), err
}

func buildBinary(directory, version, platform string) error {
	goos, goarch, _ := strings.Cut(platform, "-")
	command := exec.Command("go", "build", "-trimpath", "-ldflags", "-s -w -X schedlab/ui/cli.Version="+version,
		"-o", directory+string(filepath.Separator), ".")
	command.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch)
	command.Stderr = os.Stderr
	return command.Run()
}

func copyDocumentation(directory string) error {
	for _, fileName := range []string{"docs", "examples"} {
		if err := os.CopyFS(filepath.Join(directory, fileName), os.DirFS(fileName)); err != nil {
			return err
		}
	}
	for _, fileName := range []string{"README.md", "CHANGELOG.md", "CONTRIBUTING.md", "LICENSE"} {
		content, err := os.ReadFile(fileName)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(directory, fileName), content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

func writeZip(output io.Writer, files fs.FS) error {
	archive := zip.NewWriter(output)
	return errors.Join(archive.AddFS(files), archive.Close())
}

func writeTarGzip(output io.Writer, files fs.FS) error {
	gzipWriter := gzip.NewWriter(output)
	archive := tar.NewWriter(gzipWriter)
	return errors.Join(archive.AddFS(files), archive.Close(), gzipWriter.Close())
}
