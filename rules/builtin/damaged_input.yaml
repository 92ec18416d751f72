name: damaged_input
description: >
  Part of the input is corrupt, missing or unreadable, so it was not judged. The readers raise
  this alert, whatever the packs are. A config can change its severity or switch it off.
look_alikes: >
  A last record that is still being written is only a note.
advice: >-
  What could be read was judged, but a fault could hide in the rest. If the files were copied, copy
  them again. Otherwise look for a full disk, or two processes that write to one file.
cases: []
