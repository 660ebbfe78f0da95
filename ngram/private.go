package ngram

// A saved table spells out its n-grams, so it leaves out those that may identify someone.

// enoughConversations is how many labelled conversations it takes before the n-grams that are
// seen in only one can be spared.
const enoughConversations = 20

// Conversations are numbered from 1. These two numbers have other meanings.
const (
	noConversation       = 0 // Learn is not told one
	severalConversations = -1
)

// sightings records where each sequence was seen, outside e-mail addresses and long numbers.
type sightings struct {
	byID          []sighting
	conversations int   // labelled ones that Train was given
	lastNumber    int32 // that a conversation was given
}

type sighting struct {
	count        int32
	conversation int32
}

// add records that some sequences were seen in a conversation, or with a sign of -1 lowers their
// counts. They must come from a redacted turn. Negative ids are skipped.
func (s *sightings) add(ids []id, conversation int32, sign int) {
	for _, at := range ids {
		if at < 0 {
			continue
		}
		for int(at) >= len(s.byID) {
			s.byID = push(s.byID, sighting{})
		}
		seen := &s.byID[at]
		seen.count += int32(sign)
		switch {
		case conversation == noConversation:
		case seen.conversation == noConversation:
			seen.conversation = conversation
		case seen.conversation != conversation:
			seen.conversation = severalConversations
		}
	}
}

// maySave reports whether a sequence may be written to a folder. One that holds text could identify
// someone, so it needs MinCount sightings and, if there were enough conversations, must not be
// confined to one. Whatever was loaded from a folder may be saved again.
func (m *Model) maySave(at id) bool {
	if m.fromFolder || !m.index.hasText(at) {
		return true
	}
	if int(at) >= len(m.sightings.byID) {
		return false
	}
	seen := m.sightings.byID[at]
	if int(seen.count) < m.settings.MinCount {
		return false
	}
	inOneConversation := seen.conversation > 0
	return !inOneConversation || m.sightings.conversations < enoughConversations
}
