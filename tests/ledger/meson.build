suites += ['ledger/events', 'ledger/ledger']
