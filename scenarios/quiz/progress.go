package quiz

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io"
	"os"
	"path/filepath"

	"schedlab/internal/atomicfile"
	"schedlab/scenarios/lessons"
	"schedlab/scenarios/replay"
)

// maxProgressFileSize is the size in bytes above which a progress file is ignored.
const maxProgressFileSize = 1 << 20

// A progressFile is the stored progress in one lesson. Each lesson has its own file, so that concurrent processes do
// not overwrite each other's progress.
type progressFile struct {
	// OutcomeByQuestion is keyed by the text of every question. The value is empty until the question is attempted.
	OutcomeByQuestion map[string]Outcome `json:"questions"`
}

func resolveProgressPath(lesson lessons.Lesson) (string, error) {
	directory, err := replay.GetStateDirectory()
	return filepath.Join(directory, "progress", lesson.Name+".json"), err
}

// readProgressFile returns the zero progressFile if the file at path is missing or invalid.
func readProgressFile(path string) progressFile {
	if fileInfo, err := os.Stat(path); err != nil || !fileInfo.Mode().IsRegular() ||
		fileInfo.Size() > maxProgressFileSize {
		return progressFile{}
	}
	var progress progressFile
	if content, err := os.ReadFile(path); err != nil || json.Unmarshal(content, &progress) != nil {
		return progressFile{}
	}
	return progress
}

// LoadProgress returns the stored score of lesson, or the zero Score.
func LoadProgress(lesson lessons.Lesson) Score {
	var score Score
	if path, err := resolveProgressPath(lesson); err == nil {
		for _, outcome := range readProgressFile(path).OutcomeByQuestion {
			score.addQuestion(outcome)
		}
	}
	return score
}

// SaveProgress merges attempts into the stored progress of lesson, whose checked questions are questions.
// A stored correct answer is never replaced, so that reviewing a lesson does not lower its score.
func SaveProgress(lesson lessons.Lesson, questions []Question, attempts *Attempts) error {
	path, err := resolveProgressPath(lesson)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	storedProgress, mergedProgress := readProgressFile(path), progressFile{OutcomeByQuestion: map[string]Outcome{}}
	for _, question := range questions {
		outcome := storedProgress.OutcomeByQuestion[question.Text]
		if outcome != Correct {
			outcome = cmp.Or(attempts.getOutcome(question), outcome)
		}
		mergedProgress.OutcomeByQuestion[question.Text] = outcome
	}
	return atomicfile.WriteFile(path, func(writer io.Writer) error {
		return json.MarshalWrite(writer, mergedProgress, json.Deterministic(true), jsontext.Multiline(true))
	})
}
