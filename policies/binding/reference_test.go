package binding_test

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"schedlab/internal/testkit"
	"schedlab/policies/binding"
)

var shouldUpdate = flag.Bool("update", false, "rewrite the reference tables of docs/guides/policies.md")

func TestDocsContainGeneratedReference(t *testing.T) {
	pagePath := filepath.Join(testkit.FindModuleRoot(), "docs", "guides", "policies.md")
	page, err := os.ReadFile(pagePath)
	testkit.RequireNoError(t, err)
	expectedPage := string(page)
	for _, model := range binding.ListModels() {
		startMarker, endMarker := "<!-- reference: "+model.Name+" -->\n", "<!-- end of reference -->"
		sectionPattern := regexp.MustCompile("(?s)" + startMarker + ".*?" + endMarker)
		if !sectionPattern.MatchString(expectedPage) {
			t.Fatalf("docs/guides/policies.md has no reference of the model %s", model.Name)
		}
		section := startMarker + model.FormatReference() + "\n" + endMarker
		expectedPage = sectionPattern.ReplaceAllLiteralString(expectedPage, section)
	}
	if *shouldUpdate {
		testkit.RequireNoError(t, os.WriteFile(pagePath, []byte(expectedPage), 0o644))
	} else if expectedPage != string(page) {
		t.Error("docs/guides/policies.md is out of date; run go test ./policies/binding -update")
	}
}
