// Keeps shared virtual memory alive for as long as the shim's own commands may touch it.
#pragma once

void frees_attach(void);
