package dialog

import (
	"fmt"
	"slices"
	"time"

	"schedlab/scenarios"
	"schedlab/scenarios/config"
	"schedlab/scenarios/quiz"
	"schedlab/ui/tui/widget"
)

// A SavedSession is an autosave file.
type SavedSession struct {
	Path, Title string
	ModTime     time.Time
	// IsModified reports that the session has interactive commands.
	IsModified bool
}

// A courseEntry is a lesson with its stored score.
type courseEntry struct {
	scenarios.Lesson
	score quiz.Score
}

// NewCoursePicker lists the lessons in course order, then savedSessions, as arguments of the open command. The cursor
// is on the first incomplete lesson at or after the lesson openName.
func NewCoursePicker(host Host, openName string, savedSessions []SavedSession) *Picker {
	var course []courseEntry
	for _, lesson := range scenarios.ListLessons() {
		course = append(course, courseEntry{Lesson: lesson, score: quiz.LoadProgress(lesson.Lesson)})
	}
	var pickerItems []pickerItem
	for lessonIndex, lessonEntry := range course {
		isSameTopic := func(candidate courseEntry) bool { return candidate.Topic == lessonEntry.Topic }
		lessonItem := newLessonItem(lessonEntry, lessonIndex+1)
		lessonItem.groupNote = formatCompletion(course, isSameTopic)
		pickerItems = append(pickerItems, lessonItem)
	}
	for _, session := range savedSessions {
		pickerItems = append(pickerItems, newSessionItem(session))
	}
	title := "Lessons · " + formatCompletion(course, func(courseEntry) bool { return true })
	picker := newPicker(host, title, "open", pickerItems)
	picker.placeholder = "type to search, or type a file name"
	picker.detailsHeight = 3
	openIndex := max(slices.IndexFunc(course,
		func(lessonEntry courseEntry) bool { return lessonEntry.Name == openName }), 0)
	for offset := range course {
		if lessonIndex := (openIndex + offset) % len(course); !course[lessonIndex].score.IsComplete() {
			picker.cursorIndex = lessonIndex
			break
		}
	}
	return picker
}

// formatCompletion formats the number of complete lessons in course for which isIncluded is true.
func formatCompletion(course []courseEntry, isIncluded func(courseEntry) bool) string {
	lessonCount, completeCount := 0, 0
	for _, lessonEntry := range course {
		if !isIncluded(lessonEntry) {
			continue
		}
		lessonCount++
		if lessonEntry.score.IsComplete() {
			completeCount++
		}
	}
	return fmt.Sprintf("%d of %d complete", completeCount, lessonCount)
}

func newLessonItem(lessonEntry courseEntry, lessonNumber int) pickerItem {
	lessonItem := pickerItem{
		group:       lessonEntry.Topic,
		ordinal:     lessonNumber,
		name:        lessonEntry.Name,
		summary:     lessonEntry.Title,
		description: lessonEntry.About,
		argument:    lessonEntry.Name,
	}
	score := lessonEntry.score
	if score.IsComplete() {
		lessonItem.badge = fmt.Sprintf("✓ %d/%d", score.CorrectCount, score.QuestionCount)
	} else if score.AttemptedCount > 0 {
		lessonItem.badge = "started"
	}
	lessonItem.drawDetails = func(layout *widget.FlowLayout) {
		layout.AddText(lessonEntry.About, layout.Theme.Text)
		if score.AttemptedCount > 0 {
			layout.AddText("Your best score: "+score.String()+".", layout.Theme.Accent)
		}
	}
	return lessonItem
}

func newSessionItem(session SavedSession) pickerItem {
	summary := session.Title
	if session.IsModified {
		summary += ", with your commands"
	}
	return pickerItem{
		group:       "earlier sessions",
		name:        session.ModTime.Format("2 Jan 15:04"),
		summary:     summary,
		argument:    config.NewString(session.Path).FormatInline(),
		drawDetails: func(layout *widget.FlowLayout) { layout.AddText(session.Path, layout.Theme.Text) },
	}
}
