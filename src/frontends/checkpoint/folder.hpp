// Replaces a checkpoint's folder in one step, so that a job may be killed at any moment.
//
// The new checkpoint is written beside the old one, synchronised, and then exchanged with it. Where
// the file system cannot exchange two names, the old one is moved aside first, and is found there
// if the job dies in between. The functions throw `checkpoint_error`.
#pragma once

#include "frontends/checkpoint/metadata.hpp"

namespace quiesce::checkpoints {

/// Absolute, and with links followed, so that neither can change while tasks are pending.
fs::path resolve_folder(const fs::path& given);
/// Where the checkpoint of that folder is now, if there is one.
std::optional<fs::path> find_checkpoint(const fs::path& folder);
/// Where the next one is written.
fs::path staging_folder(const fs::path& folder);

void write_text(const fs::path& file, const std::string& text);
/// Has a file, or a folder's list of files, reach the disk.
void synchronise(const fs::path& path);

/// One process's right to replace a folder, from the start of a save to its end.
class replacement {
public:
  /// Makes the staging folder, with an empty folder for each array.
  replacement(fs::path folder, const std::vector<std::string>& arrays);
  replacement(const replacement&) = delete;
  /// Removes the old checkpoint, or without a commit the new one.
  ~replacement();

  void commit(const std::string& metadata);

private:
  const fs::path folder_;
  int lock_ = -1;
};

/// The events of a runtime's last two saves to a folder, the older first. They never fail.
std::array<event, 2> latest_saves(const runtime& rt, const fs::path& folder);
void note_save(const runtime& rt, const fs::path& folder, event ended);

} // namespace quiesce::checkpoints
