package cli_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"schedlab/internal/testkit"
)

var (
	fencedBlockPattern = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	fileNamePattern    = regexp.MustCompile(`^[#;] ([\w-]+\.\w+)\n`)
	ellipsisPattern    = regexp.MustCompile(`(?m)\n?^…$\n?`)
)

// publicTraceName is the input of one page's examples. If the trace is missing, that page is skipped from the first
// example that uses it.
const publicTraceName = "kth-sp2.swf.gz"

// TestDocsExamples runs each page's examples in a directory that contains only examples/. A block that starts
// with a comment like "# lab.toml" is saved as that file. In a console block, each "$ " line is a command that
// must print the lines after it, where "…" matches any lines. A command with no output lines must exit with 0.
func TestDocsExamples(t *testing.T) {
	moduleRoot := testkit.FindModuleRoot()
	pagePaths, err := filepath.Glob(filepath.Join(moduleRoot, "docs", "*.md"))
	testkit.RequireNoError(t, err)
	nestedPaths, err := filepath.Glob(filepath.Join(moduleRoot, "docs", "*", "*.md"))
	testkit.RequireNoError(t, err)
	pagePaths = append(pagePaths, nestedPaths...)
	for _, pagePath := range append(pagePaths, filepath.Join(moduleRoot, "README.md")) {
		t.Run(filepath.Base(pagePath), func(t *testing.T) {
			t.Parallel()
			page, err := os.ReadFile(pagePath)
			testkit.RequireNoError(t, err)
			runPageExamples(t, string(page))
		})
	}
}

func runPageExamples(t *testing.T, page string) {
	directory := t.TempDir()
	examplesPath := filepath.Join(testkit.FindModuleRoot(), "examples")
	testkit.RequireNoError(t, os.Symlink(examplesPath, filepath.Join(directory, "examples")))
	hasPublicTrace := false
	for _, match := range fencedBlockPattern.FindAllStringSubmatch(page, -1) {
		language, body := match[1], match[2]
		if !hasPublicTrace && strings.Contains(body, "$ schedlab diff "+publicTraceName) {
			tracePath := testkit.RequireSharedFile(t, "traces/"+publicTraceName)
			testkit.RequireNoError(t, os.Symlink(tracePath, filepath.Join(directory, publicTraceName)))
			hasPublicTrace = true
		}
		if fileName := fileNamePattern.FindStringSubmatch(body); fileName != nil {
			if filepath.Ext(fileName[1]) == ".json" {
				body = body[len(fileName[0]):] // JSON has no comments
			}
			testkit.RequireNoError(t, os.WriteFile(filepath.Join(directory, fileName[1]), []byte(body), 0o644))
		} else if language == "console" {
			for _, example := range strings.Split("\n"+body, "\n$ ")[1:] {
				runExample(t, directory, example)
			}
		}
	}
}

func runExample(t *testing.T, directory, example string) {
	t.Helper()
	command, expected, _ := strings.Cut(strings.ReplaceAll(example, "\\\n", ""), "\n")
	cmd := exec.CommandContext(t.Context(), "sh", "-c", command)
	cmd.Dir = directory
	cmd.Env = append(os.Environ(), "XDG_STATE_HOME="+directory)
	output, err := cmd.CombinedOutput()
	expected = strings.Trim(expected, "\n")
	actual := strings.Trim(string(output), "\n")
	pattern := regexp.MustCompile("(?s)^" + ellipsisPattern.ReplaceAllString(regexp.QuoteMeta(expected), ".*") + "$")
	if expected == "" && err != nil || expected != "" && !pattern.MatchString(actual) {
		t.Errorf("$ %s\nactual (%v):\n%s\nexpected:\n%s", command, err, actual, expected)
	}
}

var linkPattern = regexp.MustCompile(`\]\(([\w./-]*)(#[\w-]+)?\)`)

// listAnchors returns the anchors of the headings of page, as GitHub derives them.
func listAnchors(page string) (anchors []string) {
	punctuationPattern := regexp.MustCompile(`[^\w -]`)
	for _, match := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(page, -1) {
		heading := punctuationPattern.ReplaceAllString(strings.ToLower(match[1]), "")
		anchors = append(anchors, "#"+strings.ReplaceAll(heading, " ", "-"))
	}
	return anchors
}

func TestDocsLinksResolve(t *testing.T) {
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md"} {
		pagePaths, err := filepath.Glob(filepath.Join(testkit.FindModuleRoot(), pattern))
		testkit.RequireNoError(t, err)
		for _, pagePath := range pagePaths {
			page, err := os.ReadFile(pagePath)
			testkit.RequireNoError(t, err)
			for _, link := range linkPattern.FindAllStringSubmatch(fencedBlockPattern.ReplaceAllString(string(page),
				""), -1) {
				targetPath := filepath.Join(filepath.Dir(pagePath), cmp.Or(link[1], filepath.Base(pagePath)))
				targetPage, err := os.ReadFile(targetPath)
				if err != nil || link[2] != "" && !slices.Contains(listAnchors(string(targetPage)), link[2]) {
					t.Errorf("%s: the link %s%s has no target", pagePath, link[1], link[2])
				}
			}
		}
	}
}
