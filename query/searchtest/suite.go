package searchtest

import (
	"slices"
	"testing"
)

// Run tries every behaviour on an engine, each in a world of its own.
func Run(t *testing.T, newEngine NewEngine) {
	for _, behaviour := range []struct {
		name string
		test func(*testing.T, *World)
	}{
		{"finds what people type", findsWhatPeopleType},
		{"finds words however they are written", findsHoweverWritten},
		{"explains misses", explainsMisses},
		{"an absent identifier finds no other", anAbsentIdentifierFindsNoOther},
		{"a question is ranked by its subject", aQuestionIsRankedByItsSubject},
		{"pages agree with the whole ranking", pagesAgreeWithTheWholeRanking},
		{"a lookup scores as the ranking does", aLookupScoresAsTheRankingDoes},
		{"snippets carry their line and page", snippetsCarryTheirPlace},
		{"filters apply before the cut", filtersApplyBeforeTheCut},
		{"phrases are required", phrasesAreRequired},
		{"stop words make phrases", stopWordsMakePhrases},
		{"copies are one hit", copiesAreOneHit},
		{"a note and a manual compete fairly", lengthsCompeteFairly},
		{"a long document wins by its passage", aLongDocumentWinsByItsPassage},
		{"a row comes with its header", aRowComesWithItsHeader},
		{"a compound counts once", aCompoundCountsOnce},
		{"headings count and are named", headingsCountAndAreNamed},
		{"boilerplate loses to the text", boilerplateLosesToTheText},
		{"code comes before its tests", codeComesBeforeItsTests},
		{"snippets share a budget", snippetsShareABudget},
		{"paths are like includes", pathsAreLikeIncludes},
		{"grep tells where, and what it missed", grepTellsWhereAndWhatItMissed},
		{"other hosts leave no trace", otherHostsLeaveNoTrace},
		{"fields filter", fieldsFilter},
		{"time sorts every page alike", timeSortsEveryPageAlike},
		{"a definition comes first", aDefinitionComesFirst},
		{"other hosts' fields leave no trace", otherHostsFieldsLeaveNoTrace},
		{"grep finds exact text", grepFindsExactText},
		{"search and grep agree with a scan", agreesWithAScan},
		{"a restart loses nothing", restartLosesNothing},
		{"a lost index rebuilds itself", lostIndexRebuilds},
		{"reindex keeps answering", reindexKeepsAnswering},
		{"a write goes ahead of a backlog", writeGoesAheadOfBacklog},
		{"networks come and go", networksComeAndGo},
	} {
		t.Run(behaviour.name, func(t *testing.T) { behaviour.test(t, NewWorld(t, newEngine)) })
	}
}

// wantSet fails unless got has just these paths, in any order.
func wantSet(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}
