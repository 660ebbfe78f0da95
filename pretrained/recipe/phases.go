//go:build libtorch

package main

import (
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/erc/erc"
)

// Each model starts with a broad phase, which teaches words and languages. A phase that leans
// on chats then settles what a label means. The student also has one that leans on languages,
// and a last phase starts from a weighted average of the three. A set that is listed twice counts twice.

func (m *material) teacherBroad() *trainingSet {
	var s trainingSet
	s.addLabelled(m.emotional, sample(m.calm, 1000, seeded(3)), sample(m.comments, 6000, seeded(4)))
	return &s
}

func (m *material) teacherChats() *trainingSet {
	var s trainingSet
	s.addLabelled(m.reference, m.publicSupport(), sample(m.emotional, 1000, seeded(5)), m.written)
	s.addLabelled(m.pairs[:800])
	return &s
}

// forTeacher returns the English conversations that the student's phases use.
func (m *material) forTeacher() []erc.Conversation {
	return slices.Concat(m.reference, m.written, m.filmLines, m.emotional, m.someCalm(), m.someUnlabelled(), m.comments)
}

func (m *material) someCalm() []erc.Conversation       { return sample(m.calm, 3500, seeded(6)) }
func (m *material) someUnlabelled() []erc.Conversation { return sample(m.unlabelled, 1500, seeded(7)) }

// The teacher's fraction of a labelled turn's target. Labels from one reading of real text
// are noisier than those of text that was written to have them.
const (
	onRealText    = 0.5
	onWrittenText = 0.25
)

func (m *material) studentBroad(a answers) *trainingSet {
	random := seeded(8)
	var s trainingSet
	s.addTaught(a, onRealText, m.reference, m.emotional, m.someCalm(), m.someUnlabelled(), m.comments, m.filmLines)
	s.addTaught(a, onWrittenText, m.written)
	s.addTranslations(a, m.translations, 0.6, random)
	s.addLabelled(inOrder(m.brighter), m.mainBrighter(), inOrder(m.writtenAbroad))
	s.addLabelled(m.pairs, rematched(m.pairs, m.news, random))
	s.addUnreadable(m.otherLanguages)
	s.stringTogether(random)
	return &s
}

func (m *material) studentChats(a answers) *trainingSet {
	random := seeded(9)
	var s trainingSet
	s.addTaught(a, onRealText, m.reference, m.publicSupport(), m.publicSupport(), m.emotional)
	s.addTaught(a, onRealText, sample(m.someCalm(), 1500, random), sample(m.comments, 5000, random), sample(m.filmLines, 3000, random))
	s.addTaught(a, onWrittenText, m.written)
	s.addTranslations(a, sample(m.translations, 14_000, random), 0.6, random)
	s.addLabelled(m.mainBrighter(), m.brighter["uk"], inOrder(m.writtenAbroad), inOrder(m.writtenAbroad))
	s.addLabelled(m.pairs, m.pairs, rematched(m.pairs, m.news, random), rematched(m.pairs, m.news, random))
	s.addLabelled(longMessages(m.written, 300, random))
	s.addUnreadable(slices.Repeat(m.otherLanguages, 2))
	s.stringTogether(random)
	return &s
}

func (m *material) studentLanguages(a answers) *trainingSet {
	random := seeded(10)
	var s trainingSet
	s.addTaught(a, onRealText, m.reference, m.publicSupport(), sample(m.emotional, 3500, random))
	s.addTaught(a, onRealText, sample(m.someCalm(), 1000, random), sample(m.comments, 5000, random), m.filmLines)
	s.addTaught(a, onWrittenText, m.written)
	s.addTranslations(a, m.translations, 0.5, random)
	s.addLabelled(inOrder(m.brighter), inOrder(m.writtenAbroad))
	s.addLabelled(m.pairs, m.pairs, rematched(m.pairs, m.news, random), rematched(m.pairs, m.news, random))
	s.addLabelled(longMessages(m.written, 200, random))
	s.addUnreadable(slices.Repeat(m.otherLanguages, 2))
	s.stringTogether(random)
	return &s
}

// studentSympathy stresses the two things that are hardest to learn: that an agent's sympathy is
// not a feeling of their own, and what the turn before changes. The rest is there against forgetting.
func (m *material) studentSympathy(a answers) *trainingSet {
	random := seeded(11)
	var s trainingSet
	s.addTaught(a, onRealText, m.reference, m.publicSupport(), sample(m.emotional, 2000, random))
	s.addTaught(a, onRealText, sample(m.someCalm(), 500, random), sample(m.comments, 1500, random), sample(m.filmLines, 1500, random))
	s.addTaught(a, onWrittenText, sample(m.written, len(m.written)/2, random))
	s.addTranslations(a, sample(m.translations, 5000, random), 0.6, random)
	s.addLabelled(sample(m.mainBrighter(), 3000, random), sample(inOrder(m.writtenAbroad), 2500, random))
	s.addLabelled(slices.Repeat(m.sympathy, 4), answered(m.written, m.sympathy, 700, random), m.pairs, m.pairs)
	s.addLabelled(rematched(m.pairs, m.news, random), rematched(m.pairs, m.news, random))
	s.addLabelled(longMessages(m.written, 100, random))
	s.addUnreadable(m.otherLanguages)
	s.stringTogether(random)
	return &s
}

// mainBrighter returns BRIGHTER's texts in the languages with most users.
func (m *material) mainBrighter() []erc.Conversation {
	b := m.brighter
	return slices.Concat(b["es"], b["de"], b["pt"], b["ru"], b["hi"], b["zh"])
}

// addTranslations gives translations the teacher's answer for their English. It takes all
// that have a feeling, and a fraction of the neutral ones.
func (s *trainingSet) addTranslations(a answers, translations []translation, calmFraction float64, random *rand.Rand) {
	for _, t := range translations {
		target := a[single(t.english, "").Fingerprint()]
		if target[0][slices.Index(labels, neutral)] < 0.5 || random.Float64() < calmFraction {
			s.add(single(t.text, ""), target)
		}
	}
}

// addUnreadable teaches the model to answer neutral with little confidence.
func (s *trainingSet) addUnreadable(texts []erc.Conversation) {
	unsure := distributionOf(strings.Join(labels, or)).mix(distributionOf(neutral), 0.15)
	for _, c := range texts {
		s.add(c, []distribution{unsure})
	}
}
