// Marks what the shared libraries export; everything else is hidden.
#pragma once

#define QUIESCE_API __attribute__((visibility("default")))
